"""What users can tune in the forecaster."""

from dataclasses import dataclass

from aol_ros.common.settings import Settings, setting
from aol_ros.trajectory.methods import METHODS


@dataclass(frozen=True)
class ForecasterSettings(Settings):
    network: str = setting("motion", "motion, lstm, fpl, or your own as module:Class")
    weights: str = setting("", "File from `aol train trajectory`; empty for the shipped weights")
    ground_network: str = setting("ground", "For metres: ground, or your own as module:Class")
    ground_weights: str = setting("", "As `weights`, for the ground network")
    method: str = setting("default", "The variant of AOL", choices=tuple(METHODS))
    frozen: bool = setting(False, "Learn nothing more, and forecast with what is known", live=True)
    history: float = setting(1.5, "How much of the past the network is shown", "s", (0.1, 1.5))
    ground_history: float = setting(3.2, "The same for the ground network", "s", (0.2, 3.2))
    max_gap: float = setting(
        0.5,
        "After a longer gap, a track in pixels starts anew, and nothing is learned across it",
        "s",
        (0.25, 1.5),
    )
    min_confidence: float = setting(
        0.5, "Boxes that score less are forecast but never learned from", "", (0, 1000), live=True
    )
    pool_size: int = setting(10, "Members of the pool, the master included", "", (1, 100))
    review_period: float = setting(
        1.0, "Time between chances for a copy of the master to join", "s", (0.1, 600), live=True
    )
    error_memory: float = setting(
        10.0, "Time constant of the errors that weigh the members", "s", (0.1, 600), live=True
    )
    train_period: float = setting(
        0.1, "Least time between training rounds", "s", (0.01, 60), live=True
    )
    train_steps: int = setting(2, "Gradient steps in a training round", "", (1, 100), live=True)
    batch_size: int = setting(128, "Samples in a gradient step", "", (2, 4096), live=True)
    learning_rate: float = setting(1e-3, "Adam's step size", "", (1e-6, 1e-2), live=True)
    replay_size: int = setting(10000, "Past samples kept for training", limits=(100, 1_000_000))
    device: str = setting("cpu", "Where the master trains", choices=("auto", "cpu", "cuda"))
    seed: int = setting(0, "Seed for drawing training batches", limits=(0, 2**31 - 1))
