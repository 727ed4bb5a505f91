"""aol train trajectory"""

from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import add_recordings, make_pipeline, open_recordings, remarks
from aol_ros.common.devices import choose_device
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.common.settings import Settings, setting
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.people.settings import GroundSettings
from aol_ros.simulation import pretraining_data as data
from aol_ros.trajectory.ground.space import GroundSpace
from aol_ros.trajectory.learning.pretraining import (
    FINE_TUNING_RATE,
    PRETRAINING_RATE,
    harvest,
    pretrain,
)
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import (
    BUILT_IN,
    build_network,
    load_network,
    save_network,
    space_of,
)

PRETRAINING_STEPS = {"motion": 100_000, "lstm": 5000, "fpl": 1500, "ground": 80_000}
PRETRAINING_RATES = {"motion": 4e-3, "ground": 3e-3}
FINE_TUNING_STEPS = 2000
FINE_TUNING_EPOCHS = 30  # at most, so that a short recording is not learned by heart


@dataclass(frozen=True)
class TrainingSettings(Settings):
    network: str = setting("motion", "motion, lstm, fpl, ground, or your own as module:Class")
    steps: int = setting(0, "Gradient steps; 0 chooses them", limits=(0, 10_000_000))
    streets: int = setting(
        500, "Simulated streets, without INPUT; other simulation grows with it", limits=(0, 100_000)
    )
    variants: int = setting(3, "Shaken, noisier copies of each video in --data", limits=(0, 100))
    device: str = setting("cpu", "Where it trains", choices=("auto", "cpu", "cuda"))
    seed: int = setting(0, "Seed of everything random", limits=(0, 2**31 - 1))


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, "*")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="holds jaad, pie, eth_ucy and sind"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="WEIGHTS")
    add_settings(parser, TrainingSettings)
    add_settings(parser, GroundSettings, "for a network on the ground")
    parser.epilog = (
        "With INPUT, the shipped weights are tuned on your recordings. Without, the network is"
        " pretrained on simulation and --data, which gives the shipped weights."
    )


def run(options: Namespace) -> None:
    settings = read_settings(options, TrainingSettings)
    if options.inputs and options.data:
        raise InputError("give recordings to tune on, or --data to pretrain on, but not both")
    data_rng, rng = np.random.default_rng(settings.seed).spawn(2)
    network = (load_network if options.inputs else build_network)(settings.network)
    network.to(choose_device(settings.device))
    torch.manual_seed(settings.seed)
    with staged(options.out, [*options.inputs, options.video]) as draft:
        if options.inputs:
            sources = [_own_samples(options, network)]
            steps = min(FINE_TUNING_STEPS, 1 + FINE_TUNING_EPOCHS * len(sources[0]) // 256)
        else:
            sources = _public_samples(options.data, settings, network, data_rng)
            steps = PRETRAINING_STEPS.get(settings.network, PRETRAINING_STEPS["lstm"])
        if not (sources := [samples for samples in sources if len(samples)]):
            raise InputError("nothing to train on; give INPUT, --data or more --streets")
        steps = settings.steps or steps
        tuning = options.inputs and settings.network in BUILT_IN
        rate = PRETRAINING_RATES.get(settings.network, PRETRAINING_RATE)
        training = pretrain(network, sources, steps, rng, FINE_TUNING_RATE if tuning else rate)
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


def _own_samples(options: Namespace, network: nn.Module) -> Samples:
    space, found = space_of(network), []
    metres = isinstance(space, GroundSpace)
    for path, recording in zip(options.inputs, open_recordings(options, metres), strict=True):
        pipeline = make_pipeline(options, metres)
        frames: Iterable[Frame | Positions]
        frames = pipeline.positions(recording) if metres else pipeline.frames(recording)
        found.append(harvest(progress(frames, "Reading", "frame", len(recording)), space))
        if not len(found[-1]):
            causes = [
                "has no confident tracks to learn from",
                *remarks(recording, pipeline, metres),
            ]
            raise InputError(f"{path}: {'; '.join(causes)}")
    return Samples.join(found)
