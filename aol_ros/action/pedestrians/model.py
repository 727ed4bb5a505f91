"""The two small networks behind the pedestrian labels, and their file."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from aol_ros.action.pedestrians.classes import CLASSES
from aol_ros.action.pedestrians.history import Past
from aol_ros.action.pedestrians.inputs import (
    BOX_INPUTS,
    LABEL_INPUTS,
    crossing_inputs,
    label_inputs,
)
from aol_ros.common.tensor_files import Format
from aol_ros.trajectory.networks.perceptron import Perceptron

SHIPPED = Path(__file__).with_name("pedestrians.safetensors")
FORMAT = Format("aol_ros.pedestrians", 1, "weights from `aol train pedestrians`")


class PedestrianModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.labels = Perceptron(LABEL_INPUTS, 160, len(CLASSES))
        self.crossing = Perceptron(BOX_INPUTS, 64, 2)

    @torch.inference_mode()
    def label_probabilities(self, past: Past) -> np.ndarray:
        return self.labels(torch.from_numpy(label_inputs(past))).softmax(dim=1).numpy()

    @torch.inference_mode()
    def crossing_probabilities(self, past: Past) -> np.ndarray:
        return self.crossing(torch.from_numpy(crossing_inputs(past))).softmax(dim=1).numpy()[:, 1]

    def save(self, path: Path) -> None:
        FORMAT.write(path, {}, {name: each.half() for name, each in self.state_dict().items()})

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "PedestrianModel":
        with FORMAT.read(path) as (_, weights), torch.random.fork_rng([]):
            model = cls()
            model.load_state_dict(weights)
            return model
