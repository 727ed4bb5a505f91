"""The default network: a small perceptron on the motion of the person and their surroundings."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor, nn

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.futures import Array, constant, library_of, product
from aol_ros.trajectory.networks.perceptron import Perceptron
from aol_ros.trajectory.networks.spreads import decode_spreads, interpolation

STEP_CHANNELS = 16
PLACE_FEATURES = 9
STILL = 0.004  # box heights per step; the least that counts as motion
RECENCY = 0.8 ** np.arange(w.HISTORY_STEPS - 1, -1, -1, dtype=np.float32)
# From steps to offsets. As a product, it is several times faster than `cumsum`.
SUMS = np.kron(np.tri(w.HORIZON_STEPS).T, np.eye(4)).astype(np.float32)
SPREAD = interpolation([1, 3, 8, 15])
SPREAD_WIDTH = 48
LEAST_SPREAD = 1e-4  # of the image's longer side


class MotionNetwork(nn.Module):
    """Motion goes in and comes out in units of the person's own recent motion.

    So a slow, distant walker and a fast, close one are the same problem, and nobody standing
    still is sent running.
    """

    mergeable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        features = w.HISTORY_STEPS * STEP_CHANNELS + PLACE_FEATURES
        self.layers = Perceptron(features, width, w.HORIZON_STEPS * 4)
        self.futures: Perceptron | None = Perceptron(features, SPREAD_WIDTH, 3 * len(SPREAD))

    def forward(self, windows: Tensor) -> Tensor:
        features, unit = encode(windows)
        offsets = decode(self.layers(features), unit)
        if self.futures is None:
            return offsets
        return decode_futures(self.futures(features), offsets, unit)

    def offsets_all_numpy(
        self, weights: Mapping[str, np.ndarray], windows: np.ndarray
    ) -> np.ndarray:
        """Without the covariances, which scoring a member does not need."""
        features, unit = encode(windows)
        return decode(self.layers.forward_all(weights, "layers", features), unit)

    def forward_all_numpy(
        self, weights: Mapping[str, np.ndarray], windows: np.ndarray
    ) -> np.ndarray:
        features, unit = encode(windows)
        offsets = decode(self.layers.forward_all(weights, "layers", features), unit)
        if self.futures is None:
            return offsets
        return decode_futures(self.futures.forward_all(weights, "futures", features), offsets, unit)


def decode_futures(outputs: Array, offsets: Array, unit: Array) -> Array:
    """As laid out in futures.py: the single forecast with its covariances, and no modes."""
    xp, knots = library_of(outputs), outputs.reshape(*outputs.shape[:-1], 3, len(SPREAD))
    spreads = decode_spreads(knots, SPREAD, unit, LEAST_SPREAD).swapaxes(-1, -2)
    return xp.concatenate([offsets, spreads, xp.zeros_like(spreads[..., :1])], -1)[..., None, :, :]


def decode(outputs: Array, unit: Array) -> Array:
    offsets = product(outputs, SUMS) * unit[..., 0]
    return offsets.reshape(*outputs.shape[:-1], w.HORIZON_STEPS, 4)


def encode(windows: Array) -> tuple[Array, Array]:
    """Features (n, f), and the unit of motion (n, 1, 1) that they are expressed in."""
    xp, recency = library_of(windows), constant(RECENCY, windows)
    boxes, past = windows[..., w.BOX], windows[:, 1:]
    steps, seen = boxes[:, 1:] - boxes[:, :-1], past[..., w.SEEN]
    crowd, neighbours, camera = past[..., w.CROWD], past[..., w.NEIGHBOURS], past[..., w.CAMERA]
    centre, size = boxes[:, -1, :2], boxes[:, -1, 2:]
    corner = windows[:, -1, w.CORNER]

    travelled = xp.hypot(steps[..., 0], steps[..., 1]) @ recency
    unit = travelled / (seen[..., 0] @ recency + 0.1) + STILL * size[:, 1]
    unit = unit[:, None, None]

    own = (steps[..., :2] - camera[..., :2] * seen) * camera[..., 2:]
    motions = [steps, own, crowd[..., :2], neighbours[..., :2], camera[..., :2]]
    motion = xp.concatenate(motions, -1) / (2 * unit)
    motion = 2.5 * xp.copysign(xp.log1p(abs(motion)), motion)
    known = xp.concatenate([seen, crowd[..., 2:], neighbours[..., 2:], camera[..., 2:]], -1) - 0.5
    # Near an edge the box is cut off, and its centre moves at half the person's speed.
    margins = (corner - abs(centre) - size / 2) / size
    place: list[Array] = [
        3 * centre,
        xp.log(size) / 2 + 1.5,
        xp.log(unit[:, 0] / size[:, 1:]) + 3,
        xp.tanh(margins),
        xp.tanh(10 * margins),
    ]
    history: list[Array] = [x.reshape(-1, w.HISTORY_STEPS * x.shape[-1]) for x in (motion, known)]
    return xp.concatenate([*history, *place], -1), unit
