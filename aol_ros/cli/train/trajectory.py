"""aol train trajectory"""

from argparse import ArgumentParser, Namespace
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from aol_ros.cli.options import add_settings, read_settings
from aol_ros.cli.progress import progress
from aol_ros.cli.recordings import add_recordings, open_recordings
from aol_ros.errors import InputError
from aol_ros.files import staged
from aol_ros.recordings.datasets import pretraining_streams
from aol_ros.recordings.pretraining_data import real_samples, simulated_samples
from aol_ros.settings import Settings, setting
from aol_ros.trajectory.pretraining import FINE_TUNING_RATE, PRETRAINING_RATE, harvest, pretrain
from aol_ros.trajectory.samples import Samples
from aol_ros.trajectory.weights import (
    BUILT_IN,
    build_network,
    channels_for,
    load_network,
    save_network,
)

PRETRAINING_STEPS = {"motion": 40_000, "lstm": 5000, "fpl": 1500}
FINE_TUNING_STEPS = 2000
FINE_TUNING_EPOCHS = 30  # at most, so that a short recording is not learned by heart


@dataclass(frozen=True)
class Recipe(Settings):
    network: str = setting("motion", "motion, lstm, fpl, or your own as module:Class")
    steps: int = setting(0, "Gradient steps; 0 chooses them", limits=(0, 10_000_000))
    streets: int = setting(600, "Simulated streets of 20 s, without INPUT", limits=(0, 100_000))
    variants: int = setting(3, "Shaken, noisier copies of each video in --data", limits=(0, 100))
    seed: int = setting(0, "Seed of everything random", limits=(0, 2**31 - 1))


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, "*")
    parser.add_argument("--data", type=Path, metavar="DIR", help="holds jaad/ and pie/")
    parser.add_argument("--out", type=Path, required=True, metavar="WEIGHTS")
    add_settings(parser, Recipe)
    parser.epilog = (
        "With INPUT, the shipped weights are tuned on your recordings. Without, the network is"
        " pretrained on simulation and --data, which gives the shipped weights."
    )


def run(options: Namespace) -> None:
    recipe = read_settings(options, Recipe)
    if options.inputs and options.data:
        raise InputError("give recordings to tune on, or --data to pretrain on, but not both")
    real_rng, street_rng, rng = np.random.default_rng(recipe.seed).spawn(3)
    network = (load_network if options.inputs else build_network)(recipe.network)
    torch.manual_seed(recipe.seed)
    with staged(options.out, [*options.inputs, options.video]) as draft:
        if options.inputs:
            sources = [_own_samples(options, network)]
            steps = min(FINE_TUNING_STEPS, 1 + FINE_TUNING_EPOCHS * len(sources[0]) // 256)
        else:
            streams = pretraining_streams(options.data) if options.data else []
            sources = [
                real_samples(progress(streams, "Recordings", "video"), recipe.variants, real_rng),
                simulated_samples(
                    progress(range(recipe.streets), "Simulation", "street"), street_rng
                ),
            ]
            steps = PRETRAINING_STEPS.get(recipe.network, PRETRAINING_STEPS["lstm"])
        if not (sources := [samples for samples in sources if len(samples)]):
            raise InputError("nothing to train on; give INPUT, --data or more --streets")
        steps = recipe.steps or steps
        tuning = options.inputs and recipe.network in BUILT_IN
        training = pretrain(
            network, sources, steps, rng, FINE_TUNING_RATE if tuning else PRETRAINING_RATE
        )
        losses = deque(progress(training, "Training", "step", steps), maxlen=500)
        save_network(network, recipe.network, draft)
    print(f"Wrote {options.out}: {sum(map(len, sources))} samples, loss {np.mean(losses):.3f}")


def _own_samples(options: Namespace, network: nn.Module) -> Samples:
    found = []
    for path, recording in zip(options.inputs, open_recordings(options), strict=True):
        found.append(
            harvest(progress(recording, "Reading", "frame"), channels=channels_for(network))
        )
        if not len(found[-1]):
            raise InputError(f"{path}: has no tracks with confident boxes to learn from")
    return Samples.join(found)
