"""aol benchmark eth-ucy"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict, deque
from dataclasses import replace

import numpy as np
import torch

from aol_ros.benchmarks.eth_ucy import GUESSES, HISTORY_S, SCENES, EthUcyProtocol, best_of_many_loss
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.recordings.walks import Walks, read_walks, to_positions
from aol_ros.simulation.ground_augmentation import relabelled
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.ground.space import GROUND_WITH_PLACE
from aol_ros.trajectory.learning.pretraining import harvest, pretrain
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.ground import GroundNetwork
from aol_ros.trajectory.settings import ForecasterSettings

SETTINGS = ForecasterSettings(ground_history=HISTORY_S)
STEPS, RATE = 2500, 3e-3
COPIES = 8
COLUMNS = "constant velocity", "frozen", f"frozen, best of {GUESSES}", "AOL"


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    """The shipped weights have seen the UCY scenes, so each scene gets a network of its own."""
    files, rng = read_walks(options.data), np.random.default_rng(0)
    found: dict[str, list[Samples]] = defaultdict(list)
    for file in progress(files, "Reading", "file"):
        rows = file.training_rows
        versions = [to_positions(rows), *(relabelled(rows, rng) for _ in range(COPIES))]
        found[file.test_scene] += [harvest(each, GROUND_WITH_PLACE, SETTINGS) for each in versions]
    samples = {scene: Samples.join(parts) for scene, parts in sorted(found.items())}

    print(f"{'ADE/FDE [m]':11} {'windows':>7}", *(f"{name:>18}" for name in COLUMNS))
    means = []
    for scene in SCENES:
        torch.manual_seed(0)
        network = GroundNetwork(modes=GUESSES)
        others = [each for name, each in samples.items() if name != scene]
        training = pretrain(network, others, STEPS, rng, RATE, best_of_many_loss)
        deque(progress(training, "Training", "step", STEPS), maxlen=0)
        errors = _test(network, [file for file in files if file.test_scene == scene])
        means.append(errors.mean(axis=0))
        _print_row(f"{scene:11} {len(errors):7}", means[-1])
    _print_row(f"{'mean':19}", np.mean(means, axis=0))


def _test(network: GroundNetwork, files: list[Walks]) -> np.ndarray:
    def errors(frozen: bool) -> np.ndarray:
        settings, found = replace(SETTINGS, frozen=frozen), []
        for file, protocol in zip(files, protocols, strict=True):
            frames = progress(to_positions(file.rows), "Testing", "frame")
            found.append(protocol.score(Forecaster(network, settings).replay(frames)))
        return np.vstack(found)

    protocols = [EthUcyProtocol(file.rows) for file in files]
    lines, frozen = np.vstack([each.constant_velocity() for each in protocols]), errors(frozen=True)
    network.futures = None  # the single forecast does not depend on them, and learns faster alone
    return np.hstack([lines, frozen, errors(frozen=False)[:, :2]])


def _print_row(start: str, errors: np.ndarray) -> None:
    print(start, *(f"{ade:12.3f}/{fde:.3f}" for ade, fde in errors.reshape(-1, 2)), flush=True)
