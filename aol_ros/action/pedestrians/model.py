"""The two small networks behind the pedestrian labels, and their file.

They run in numpy, for torch would take more time to load, and more memory, than all the rest.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from aol_ros.action.pedestrians.history import Past
from aol_ros.action.pedestrians.inputs import crossing_inputs, label_inputs
from aol_ros.common.tensor_files import Format

SHIPPED = Path(__file__).with_name("pedestrians.safetensors")
FORMAT = Format("aol_ros.pedestrians", 1, "weights from `aol train pedestrians`")
LAYERS = (0, 2, 4, 6)  # the numbers of a Perceptron's linear layers


class Classifier:
    """A trained Perceptron, and the softmax of its output."""

    def __init__(self, weights: Mapping[str, np.ndarray], name: str) -> None:
        self._layers = [
            [weights[f"{name}.{index}.{part}"].T.astype("f4", "C") for part in ("weight", "bias")]
            for index in LAYERS
        ]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for index, (matrix, bias) in enumerate(self._layers):
            if index:  # SiLU, in a form that cannot overflow
                values = values * (0.5 + 0.5 * np.tanh(0.5 * values))
            values = values @ matrix + bias
        odds = np.exp(values - values.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class PedestrianModel:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.labels, self.crossing = Classifier(weights, "labels"), Classifier(weights, "crossing")

    def label_probabilities(self, past: Past) -> np.ndarray:
        return self.labels(label_inputs(past))

    def crossing_probabilities(self, past: Past) -> np.ndarray:
        return self.crossing(crossing_inputs(past))[:, 1]

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "PedestrianModel":
        with FORMAT.read(path, "np") as (_, weights):
            return cls(weights)
