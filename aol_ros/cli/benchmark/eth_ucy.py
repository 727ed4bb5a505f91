"""aol benchmark eth-ucy"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict, deque
from dataclasses import replace

import numpy as np
from torch import nn

from aol_ros.benchmarks.eth_ucy import HISTORY_S, SCENES, EthUcyProtocol
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.recordings.walks import Walks, read_walks, to_positions
from aol_ros.simulation.ground_augmentation import relabelled
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.ground.space import GROUND
from aol_ros.trajectory.learning.pretraining import harvest, pretrain
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import build_network
from aol_ros.trajectory.settings import ForecasterSettings

SETTINGS = ForecasterSettings(ground_history=HISTORY_S)
STEPS = 3000
COPIES = 2


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    """The shipped weights have seen the UCY scenes, so each scene gets a network of its own."""
    files, rng = read_walks(options.data), np.random.default_rng(0)
    found: dict[str, list[Samples]] = defaultdict(list)
    for file in progress(files, "Reading", "file"):
        rows = file.training_rows
        versions = [to_positions(rows), *(relabelled(rows, rng) for _ in range(COPIES))]
        found[file.test_scene] += [harvest(version, GROUND, SETTINGS) for version in versions]
    samples = {scene: Samples.join(parts) for scene, parts in sorted(found.items())}

    print(f"{'ADE/FDE [m]':11} {'windows':>7} {'constant velocity':>18} {'frozen':>18} {'AOL':>18}")
    means = []
    for scene in SCENES:
        network, others = build_network("ground"), [v for k, v in samples.items() if k != scene]
        deque(progress(pretrain(network, others, STEPS, rng), "Training", "step", STEPS), maxlen=0)
        errors = np.vstack([_test(network, file) for file in files if file.test_scene == scene])
        means.append(errors.mean(axis=0))
        _print_row(f"{scene:11} {len(errors):7}", means[-1])
    _print_row(f"{'mean':19}", np.mean(means, axis=0))


def _test(network: nn.Module, file: Walks) -> np.ndarray:
    protocol, frames = EthUcyProtocol(file.rows), to_positions(file.rows)
    errors = [protocol.constant_velocity()]
    for frozen in (True, False):
        forecaster = Forecaster(network, replace(SETTINGS, frozen=frozen))
        errors.append(protocol.score(forecaster.replay(progress(frames, "Testing", "frame"))))
    return np.hstack(errors)


def _print_row(start: str, errors: np.ndarray) -> None:
    print(start, *(f"{ade:12.3f}/{fde:.3f}" for ade, fde in errors.reshape(-1, 2)), flush=True)
