"""aol train pedestrians"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from aol_ros.action.pedestrians.training import train
from aol_ros.cli.support.options import add_data, positive
from aol_ros.cli.support.progress import progress
from aol_ros.common.files import staged
from aol_ros.recordings.datasets import pretraining_streams
from aol_ros.recordings.walks import resampled
from aol_ros.simulation.labelled_scenes import WALKS_HZ, random_scene
from aol_ros.simulation.pedestrian_examples import recorded, simulated
from aol_ros.simulation.pretraining_data import real_walks

SCENES = 3000


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    text = "times the simulated scenes and the gradient steps"
    parser.add_argument("--effort", type=positive, default=1.0, help=text)


def run(options: Namespace) -> None:
    rng, videos = np.random.default_rng(0), pretraining_streams(options.data)
    scenes = [scene for group in real_walks(options.data) for scene in group]
    walks = [walk for rows, period in scenes for walk in resampled(rows, period, 1 / WALKS_HZ)]
    with staged(options.out) as draft:
        real = [each for v in progress(videos, "Recordings", "video") for each in recorded(v, rng)]
        count = progress(range(1 + int(options.effort * SCENES)), "Simulation", "scene")
        made_up = [simulated(random_scene(rng, walks)) for _ in count]
        train(made_up, real, options.effort).save(draft)
    counts = (sum(len(each.allowed) for each in some) for some in (real, made_up))
    print("Wrote {}: from {} recorded and {} simulated examples".format(options.out, *counts))
