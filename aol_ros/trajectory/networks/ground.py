"""The network for positions in metres: one best guess, and several futures around it."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor, nn

from aol_ros.trajectory.futures import Array, constant, library_of, product
from aol_ros.trajectory.ground import place
from aol_ros.trajectory.ground import windows as w
from aol_ros.trajectory.networks.perceptron import Perceptron
from aol_ros.trajectory.networks.spreads import decode_spreads, interpolation

MODES = 6
STILL = 0.01 / w.UNIT_M  # a step shorter than this counts as standing still
AMBLE = 0.1 / w.UNIT_M  # anyone may begin to take steps this long
LEAST_SPREAD = 0.005 / w.UNIT_M
STEP_FEATURES = 13
PRESENT_FEATURES = 8
PLACE_FEATURES = 2 * place.OUTCOMES * place.FEATURES
RECENCY = 0.75 ** np.arange(w.HISTORY_STEPS - 1, -1, -1, dtype=np.float32)
PLACE_STEPS = np.tile(place.AHEAD_S / w.STEP_S, 2).astype(np.float32)[:, None]
# A mode is its extra velocity, and a covariance its three numbers, at a few steps each.
PATH = interpolation([1, 3, 6, 10, 14, 19, 24]).cumsum(axis=1)
SPREAD = interpolation([1, 3, 8, 16, 24])
# From a heading to its axes, forward and left.
AXES = np.array([[1, 0, 0, 1], [0, 1, -1, 0]], np.float32)
# From the products of a heading's x and y to the heading at twice the angle.
DOUBLING = np.array([[1, 0], [0, 1], [0, 1], [-1, 0]], np.float32)
ROW_OUTPUTS = 2 * len(PATH) + 3 * len(SPREAD) + 1


class GroundNetwork(nn.Module):
    """Perceptrons on inputs rotated to the person's heading, so the frame's axes do not matter."""

    on_ground = True
    reads_place = True
    mergeable = True

    def __init__(self, width: int = 128, modes: int = MODES) -> None:
        super().__init__()
        features = w.HISTORY_STEPS * STEP_FEATURES + PRESENT_FEATURES + PLACE_FEATURES
        self.layers = Perceptron(features, width, w.HORIZON_STEPS * 2)
        self.futures: Perceptron | None = Perceptron(features, width, (1 + modes) * ROW_OUTPUTS)

    def forward(self, windows: Tensor) -> Tensor:
        features, heading, unit = encode(windows)
        offsets = decode(self.layers(features), heading, unit)
        if self.futures is None:
            return offsets
        return decode_futures(self.futures(features), offsets, heading, unit)

    def offsets_all_numpy(
        self, weights: Mapping[str, np.ndarray], windows: np.ndarray
    ) -> np.ndarray:
        features, heading, unit = encode(windows)
        return decode(self.layers.forward_all(weights, "layers", features), heading, unit)

    def forward_all_numpy(
        self, weights: Mapping[str, np.ndarray], windows: np.ndarray
    ) -> np.ndarray:
        features, heading, unit = encode(windows)
        offsets = decode(self.layers.forward_all(weights, "layers", features), heading, unit)
        if self.futures is None:
            return offsets
        outputs = self.futures.forward_all(weights, "futures", features)
        return decode_futures(outputs, offsets, heading, unit)


def widened(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """For networks of format 1, which did not read the place: its inputs get weights of zero."""
    return {
        name: nn.functional.pad(each, (0, PLACE_FEATURES))
        if name.endswith("layers.0.weight")
        else each
        for name, each in tensors.items()
    }


def decode(outputs: Array, heading: Array, unit: Array) -> Array:
    steps = outputs.reshape(*outputs.shape[:-1], w.HORIZON_STEPS, 2)
    return steps.cumsum(-2) @ (_axes(heading) * unit[..., None])


def decode_futures(outputs: Array, offsets: Array, heading: Array, unit: Array) -> Array:
    """As laid out in futures.py. The modes depart from `offsets`, and do not train them."""
    xp, paths, spreads = library_of(outputs), 2 * len(PATH), 3 * len(SPREAD)
    rows = outputs.reshape(*outputs.shape[:-1], outputs.shape[-1] // ROW_OUTPUTS, ROW_OUTPUTS)
    pace = _pace(unit)[..., None, None]
    velocities = rows[..., 1:, :paths].reshape(*rows[..., 1:, 0].shape, 2, len(PATH))
    departures = product(pace * _axes(heading).swapaxes(1, 2)[:, None] @ velocities, PATH)
    single = offsets.swapaxes(-1, -2)[..., None, :, :]
    fixed = single.detach() if isinstance(single, Tensor) else single
    means = xp.concatenate([single, fixed + departures], -3)

    knots = rows[..., paths : paths + spreads].reshape(*rows.shape[:-1], 3, len(SPREAD))
    knots = xp.concatenate(
        [knots[..., :1, :], _axes(_doubled(heading)).swapaxes(1, 2)[:, None] @ knots[..., 1:, :]],
        -2,
    )
    shapes = decode_spreads(knots, SPREAD, pace, LEAST_SPREAD)
    logits = xp.broadcast_to(rows[..., -1:, None], shapes[..., :1, :].shape)
    return xp.concatenate([means, shapes, logits], -2).swapaxes(-1, -2)


def encode(windows: Array) -> tuple[Array, Array, Array]:
    """Features (n, f), each person's heading (n, 2), and the length of their mean step (n, 1)."""
    xp, recency = library_of(windows), constant(RECENCY, windows)
    past, now = windows[:, 1:], windows[:, -1]
    changes, seen = past - windows[:, :-1], past[..., w.SEEN]
    steps, companions, stream = (
        changes[..., w.POSITION],
        past[..., w.COMPANIONS],
        past[..., w.STREAM],
    )

    lived = seen[..., 0] @ recency + 0.05
    unit = ((_length(steps)[..., 0] @ recency) / lived + STILL)[:, None]
    # Someone who has not moved at all has no heading, and gets round ellipses where they stand.
    heading = recency @ steps
    heading = heading / (_length(heading) ** 2 + (1e-3 * STILL) ** 2) ** 0.5
    turn = _axes(heading).swapaxes(1, 2)

    motions = [steps, changes[..., w.MEAN], companions[..., :2], stream[..., :2]]
    motion = _flat(xp.stack(motions, 2).reshape(-1, 4 * w.HISTORY_STEPS, 2) @ turn) / unit
    # The sensor's own motion is an input because, when a range is off by a few percent, a person
    # appears to drift as the sensor moves.
    distance = _length(now[:, w.SENSOR])
    travel = _flat((changes[..., w.SENSOR] + steps) @ turn) * (distance > 0)
    known = xp.concatenate([seen, companions[..., 2:], stream[..., 2:]], -1)
    ray, push = (_flat(now[:, None, part] @ turn) for part in (w.SENSOR, w.PUSH))

    recalled = windows[..., w.PLACE]
    stretches = recalled[..., place.STRETCH] @ _axes(_doubled(heading)).swapaxes(1, 2)
    departures = [recalled[..., place.MEAN] @ turn, stretches, recalled[..., place.LENGTH]]
    walked = _pace(unit)[..., None] * constant(PLACE_STEPS, windows)
    features: list[Array] = [
        _compress(motion),
        _compress(travel / (20 * unit)),
        _flat(known) - 0.5,
        2 * ray / (distance + 1e-6),
        xp.log1p(w.UNIT_M * distance) / 2,
        xp.tanh(2 * w.UNIT_M * push),
        xp.log(unit / STILL) - 2,
        _compress(now[:, w.JITTER] / unit),
        xp.log1p(now[:, w.JITTER] / STILL) / 2,
        _compress(3 * _flat(xp.concatenate(departures, -1) / walked)),
        xp.tanh(recalled[..., place.SUPPORT] / 2),
    ]
    return xp.concatenate(features, -1), heading, unit


def _axes(heading: Array) -> Array:
    """(n, 2, 2) forward and left."""
    return (heading @ constant(AXES, heading)).reshape(-1, 2, 2)


def _doubled(heading: Array) -> Array:
    """At twice the angle, which is how a stretch turns."""
    return _flat(heading[:, :, None] * heading[:, None]) @ constant(DOUBLING, heading)


def _pace(unit: Array) -> Array:
    return (unit**2 + AMBLE**2) ** 0.5


def _length(vectors: Array) -> Array:
    return library_of(vectors).hypot(vectors[..., :1], vectors[..., 1:])


def _flat(values: Array) -> Array:
    return values.reshape(len(values), values.shape[1] * values.shape[2])


def _compress(values: Array) -> Array:
    xp = library_of(values)
    return 2.5 * xp.copysign(xp.log1p(abs(values) / 2), values)
