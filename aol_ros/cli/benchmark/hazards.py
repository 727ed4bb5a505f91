"""aol benchmark hazards"""

from argparse import ArgumentParser, Namespace
from collections import Counter

from aol_ros.benchmarks.hazards import score_encounter
from aol_ros.cli.support.progress import progress
from aol_ros.pipeline import Pipeline
from aol_ros.simulation.encounters import KINDS, random_encounter
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import configured_network
from aol_ros.trajectory.settings import ForecasterSettings

FAULTS = ("missing", "too_far", "too_near", "extra")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=500, help="(default: 500)")
    parser.add_argument("--seed", type=int, default=5000, help="of the first scene (default: 5000)")


def run(options: Namespace) -> None:
    settings = ForecasterSettings()
    network = configured_network(settings, on_ground=True)
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
    for index in progress(range(options.scenes), "Scenes", "scene"):
        scene = random_encounter(KINDS[index % len(KINDS)], abs(options.seed + index))
        pipeline = Pipeline({"ground": Forecaster(network, settings)})
        counts[scene.kind].update(score_encounter(scene, pipeline))
    counts["all"] = sum(counts.values(), Counter())
    print(f"{'':16} {'frames':>7}", *(f"{name.replace('_', ' '):>8}" for name in FAULTS))
    for kind, found in counts.items():
        if frames := found["frames"]:
            print(f"{kind:16} {frames:7}", *(f"{found[name] / frames:8.2%}" for name in FAULTS))
