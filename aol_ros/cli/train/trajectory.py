"""aol train trajectory"""

from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from aol_ros.cli.support.options import add_settings, names_of, read_settings, refuse_unused
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import (
    add_recordings,
    make_pipeline,
    open_recordings,
    print_remarks,
    progress_through,
    remarks,
)
from aol_ros.cli.support.tuning import print_trial
from aol_ros.common.devices import choose_device
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.common.settings import Setting, Settings, setting
from aol_ros.evaluation.tuning.excerpts import MOST_LOAD, Excerpt, Tracked, excerpt_of
from aol_ros.evaluation.tuning.tuner import tune
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.simulation import pretraining_data as data
from aol_ros.trajectory.ground.space import GroundSpace
from aol_ros.trajectory.learning.pretraining import PRETRAINING_RATE, pretrain
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import (
    BUILT_IN,
    build_network,
    load_network,
    save_network,
    space_of,
)
from aol_ros.trajectory.settings import ForecasterSettings

PRETRAINING_STEPS = {"motion": 100_000, "lstm": 5000, "fpl": 1500, "ground": 80_000}
PRETRAINING_RATES = {"motion": 4e-3, "ground": 3e-3}
OF_SAMPLES = ("min_confidence", "max_gap", "history", "ground_history")
OF_RECORDINGS = ("fps", "size", "video", "box_format", "topic", "camera")


@dataclass(frozen=True)
class TrainingSettings(Settings):
    network: str = setting("motion", "motion, lstm, fpl, ground, or your own as module:Class")
    weights: str = setting("", "With INPUT, a file to start from; empty for the shipped weights")
    steps: int = setting(
        0, "Gradient steps, of which tuning may take fewer; 0 chooses them", limits=(0, 10_000_000)
    )
    streets: int = setting(
        500, "Simulated streets, without INPUT; other simulation grows with it", limits=(0, 100_000)
    )
    variants: int = setting(3, "Shaken, noisier copies of each video in --data", limits=(0, 100))
    device: str = setting("cpu", "Where it trains", choices=("auto", "cpu", "cuda"))
    seed: int = setting(0, "Seed of everything random", limits=(0, 2**31 - 1))


class SampleSettings(Settings):
    """Those of the forecaster's that shape the samples."""

    @classmethod
    def declared(cls) -> list[Setting]:
        return [each for each in ForecasterSettings.declared() if each.name in OF_SAMPLES]


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, "*")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="holds jaad, pie, eth_ucy and sind"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="WEIGHTS")
    add_settings(parser, TrainingSettings)
    add_settings(parser, SampleSettings, "with INPUT, as the predictor has them")
    add_settings(parser, GroundSettings, "with INPUT, for a network on the ground")
    parser.epilog = (
        "With INPUT, the weights are tuned on your recordings, and are written only if they do"
        " better on a part that is held out. Without, the network is pretrained on simulation and"
        " --data, which gives the shipped weights."
    )


def run(options: Namespace) -> None:
    settings = read_settings(options, TrainingSettings)
    (_tune if options.inputs else _pretrain)(options, settings)


def _tune(options: Namespace, settings: TrainingSettings) -> None:
    if options.data:
        raise InputError("give recordings to tune on, or --data to pretrain on, but not both")
    refuse_unused(options, ("streets", "variants"), "with INPUT; it is for pretraining")
    start = load_network(settings.network, settings.weights)
    if settings.network in BUILT_IN and getattr(start, "futures", True) is None:
        raise InputError(f"{settings.weights}: is from release 0.1; tune without --weights")
    if metres := isinstance(space_of(start), GroundSpace):
        refuse_unused(options, ["history"], "for a network in metres; see --ground-history")
    else:
        unused = "ground_history", *names_of(GroundSettings)
        refuse_unused(options, unused, "for a network in pixels; see --network ground")
    forecasting = read_settings(options, ForecasterSettings)
    choose_device(settings.device)  # so that a missing GPU is reported before the reading
    torch.manual_seed(settings.seed)

    inputs = [*options.inputs, options.video, Path(settings.weights).expanduser()]
    with staged(options.out, inputs) as draft:
        excerpts = list(_excerpts(options, metres, forecasting.min_confidence))
        trial, objections = tune(start, excerpts, forecasting, progress, settings.steps)
        if trial:
            print_trial(trial)
        if objections or not trial:
            kept = f"{options.out} is unchanged" if options.out.exists() else "nothing was written"
            raise InputError(f"{kept}: {'; '.join(objections)}")
        save_network(trial.network, settings.network, draft)
    print(f"Wrote {options.out}, for the parameter {'ground_' * metres}weights")


def _excerpts(options: Namespace, metres: bool, min_confidence: float) -> Iterator[Excerpt]:
    for path, recording in zip(options.inputs, open_recordings(options, metres), strict=True):
        pipeline, inputs = make_pipeline(options, metres), progress_through(recording, "Reading")
        frames: Iterable[Tracked]
        frames = pipeline.positions(inputs) if metres else pipeline.frames(inputs)
        excerpt = excerpt_of(str(path), frames, MOST_LOAD / len(options.inputs))
        found, scores = remarks(recording, pipeline, metres), excerpt.scores
        if unsure := int((scores < min_confidence).sum()):
            found.append(
                f"{unsure} of {len(scores)} detections are not learned from: they score less than"
                f" --min-confidence {min_confidence:g}, or were not measured soundly"
            )
        if excerpt.skipped:
            found.append(
                f"{excerpt.skipped} frames are left out, to bound time and memory; the rest are"
                " spread over the whole recording"
            )
        if unsure == len(scores):
            raise InputError("; ".join([f"{path}: has no confident tracks to learn from", *found]))
        print_remarks(path, found)
        yield excerpt


def _pretrain(options: Namespace, settings: TrainingSettings) -> None:
    of_tuning = "weights", *OF_RECORDINGS, *OF_SAMPLES
    unused = *of_tuning, *names_of(DetectorSettings), *names_of(GroundSettings)
    refuse_unused(options, unused, "without INPUT")
    data_rng, rng = map(np.random.default_rng, np.random.SeedSequence(settings.seed).spawn(2))
    network = build_network(settings.network)
    if isinstance(space_of(network), GroundSpace):
        refuse_unused(options, ["variants"], "for a network in metres")
    if not options.data:
        refuse_unused(options, ["variants"], "without --data")
    network.to(choose_device(settings.device))
    torch.manual_seed(settings.seed)
    with staged(options.out) as draft:
        sources = _public_samples(options.data, settings, network, data_rng)
        if not (sources := [samples for samples in sources if len(samples)]):
            raise InputError("nothing to train on; give INPUT, --data or more --streets")
        steps = settings.steps or PRETRAINING_STEPS.get(settings.network, PRETRAINING_STEPS["lstm"])
        rate = PRETRAINING_RATES.get(settings.network, PRETRAINING_RATE)
        training = pretrain(network, sources, steps, rng, rate)
        losses = deque(progress(training, "Training", "step", steps), maxlen=500)
        save_network(network, settings.network, draft)
    count = sum({id(each): len(each) for each in sources}.values())  # a source may be repeated
    print(f"Wrote {options.out}: {count} samples, loss {np.mean(losses):.3f}")


def _public_samples(
    folder: Path | None, settings: TrainingSettings, network: nn.Module, rng: np.random.Generator
) -> list[Samples]:
    space = space_of(network)
    if isinstance(space, GroundSpace):
        sources = data.ground_sources(folder, settings.streets, rng, progress)
    else:
        sources = data.image_sources(folder, settings.streets, settings.variants, rng, progress)
    found = [(data.gather(recordings, space, rng), shares) for recordings, shares in sources]
    return [samples for samples, shares in found for _ in range(shares)]
