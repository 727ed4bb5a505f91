"""aol train trajectory"""

from argparse import ArgumentParser, Namespace
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from aol_ros.cli.options import add_settings, read_settings
from aol_ros.cli.progress import progress
from aol_ros.errors import InputError
from aol_ros.files import staged
from aol_ros.recordings.augmentation import random_street, shaken
from aol_ros.recordings.datasets import pretraining_streams
from aol_ros.settings import Settings, setting
from aol_ros.trajectory.detections import Detections, ImageSize
from aol_ros.trajectory.network import MotionNetwork
from aol_ros.trajectory.pretraining import harvest, pretrain
from aol_ros.trajectory.samples import Samples
from aol_ros.trajectory.weights import save_network

KEPT_SHARE = 0.3  # of a recording's samples; neighbours in time add little but memory


@dataclass(frozen=True)
class Recipe(Settings):
    streets: int = setting(700, "Simulated streets, of 20 s each", limits=(0, 100_000))
    variants: int = setting(4, "Shaken, noisier copies of each recording", limits=(0, 100))
    steps: int = setting(40_000, "Gradient steps", limits=(1, 10_000_000))
    seed: int = setting(0, "Seed of everything random", limits=(0, 2**31 - 1))


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="holds jaad/ and pie/ (default: simulation alone)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="WEIGHTS")
    add_settings(parser, Recipe)


def run(options: Namespace) -> None:
    recipe = read_settings(options, Recipe)
    streams = pretraining_streams(options.data) if options.data else []
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)

    def some_samples(frames: list[Detections], size: ImageSize) -> Samples:
        samples = harvest(frames, size)
        return samples[rng.random(len(samples)) < KEPT_SHARE]

    with staged(options.out) as draft:
        real = [Samples.blank()]
        for stream in progress(streams, "Recordings", "video"):
            frames = [frame.detections for frame in stream.open() if frame.detections.ids]
            variants = [
                shaken(frames, stream.fps, stream.size, rng) for _ in range(recipe.variants)
            ]
            real += [some_samples(version, stream.size) for version in (frames, *variants)]
        simulated = [Samples.blank()]
        for _ in progress(range(recipe.streets), "Simulation", "street"):
            simulated.append(some_samples(*random_street(rng)))
        sources = [samples for samples in map(Samples.join, (real, simulated)) if len(samples)]
        if not sources:
            raise InputError("nothing to train on; give --data or more --streets")

        network = MotionNetwork()
        steps = progress(
            pretrain(network, sources, recipe.steps, rng), "Training", "step", recipe.steps
        )
        losses = deque(steps, maxlen=1000)
        save_network(network, draft)
    print(f"Wrote {options.out}: {sum(map(len, sources))} samples, loss {np.mean(losses):.3f}")
