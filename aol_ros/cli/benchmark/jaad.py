"""aol benchmark jaad"""

from argparse import ArgumentParser, Namespace
from collections import deque
from dataclasses import replace

import numpy as np
from torch import nn

from aol_ros.benchmarks.jaad import HISTORY_S, JaadProtocol, read_videos
from aol_ros.benchmarks.splicing import splice
from aol_ros.cli.support.comparisons import show_pass
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.image_space import IMAGE
from aol_ros.trajectory.learning.losses import corner_loss
from aol_ros.trajectory.learning.pretraining import harvest, pretrain
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.networks.motion import MotionNetwork
from aol_ros.trajectory.settings import ForecasterSettings

TUNING_STEPS = 3000
TUNING_RATE = 1e-3


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    frames, _ = splice(read_videos(options.data, "test"))
    protocol, settings = JaadProtocol(frames), ForecasterSettings(history=HISTORY_S)

    def report(name: str, errors: np.ndarray) -> None:
        print(f"{name:44}", *(f"{error:7.0f}" for error in errors), flush=True)

    def measure(name: str, network: nn.Module, frozen: bool) -> None:
        forecaster = Forecaster(network, replace(settings, frozen=frozen))
        report(name, protocol.score(forecaster.replay(show_pass(frames, "Testing"))))

    print(f"{f'MSE in {len(protocol)} windows, at':44}   0.5 s     1 s   1.5 s")
    report("constant velocity", protocol.constant_velocity())
    network = load_network()
    assert isinstance(network, MotionNetwork)
    measure("shipped weights, frozen", network, frozen=True)
    measure("shipped weights, adapting online", network, frozen=False)

    training, _ = splice(read_videos(options.data, "train", "val"))
    samples, rng = (
        harvest(show_pass(training, "Reading"), IMAGE, settings),
        np.random.default_rng(0),
    )
    network.futures = None  # the protocol scores no covariances
    steps = pretrain(network, [samples], TUNING_STEPS, rng, TUNING_RATE, corner_loss)
    deque(progress(steps, "Tuning", "step", TUNING_STEPS), maxlen=0)
    measure("tuned on the protocol's loss, frozen", network, frozen=True)
