"""People, their past, their forecasts and their actions as RViz markers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from aol_ros.display.captions import caption_of
from aol_ros.display.colours import WHITE, Colour, colour_of
from aol_ros.geometry.ground import Ground
from aol_ros.trajectory.forecasts import CHI2_90, MATRIX, Forecasts

ELLIPSE_STEPS = {"uncertainty_1s": 4, "uncertainty_2s": 9}
KINDS = ("people", "history", "forecast", *ELLIPSE_STEPS, "futures", "labels")
LIFETIME = Duration(sec=1)  # so that nothing stays behind when the stream stops
WIDTH_M, USUAL_HEIGHT_M = 0.45, 1.7
UNSEEN_S = 0.15  # after which a person is drawn faintly
LIKELY = 0.08  # a future with less probability is not drawn
FUTURE_STEPS = slice(3, None, 4)


class Markers:
    """A person keeps their markers' id for as long as they are in view."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(
        self,
        forecasts: Forecasts,
        ground: Ground,
        captions: Mapping[str, str],
        statures: Mapping[str, float],
        header: Header,
    ) -> MarkerArray:
        before, taken = self._numbers, set(self._numbers.values())
        free = (number for number in count() if number not in taken)
        self._numbers = {n: before[n] if n in before else next(free) for n in forecasts.ids}
        markers = [
            Marker(header=header, ns=kind, id=number, action=Marker.DELETE)
            for number in sorted(taken - set(self._numbers.values()))
            for kind in KINDS
        ]
        for name, shapes in zip(forecasts.ids, _shapes(forecasts, ground, statures), strict=True):
            shapes[-1].text = caption_of(name, captions.get(name))
            for kind, marker in zip(KINDS, shapes, strict=True):
                marker.header, marker.lifetime = header, LIFETIME
                marker.ns, marker.id = kind, self._numbers[name]
            markers += shapes
        return MarkerArray(markers=markers)


def _shapes(
    forecasts: Forecasts, ground: Ground, statures: Mapping[str, float]
) -> Iterator[list[Marker]]:
    """For each person, one of each of the KINDS."""
    if not forecasts.ids:
        return
    steps, up = list(ELLIPSE_STEPS.values()), ground.axes[:, 2]
    variances, axes = np.linalg.eigh(forecasts.covariances[:, steps][..., MATRIX])
    diameters = 2 * np.sqrt(CHI2_90 * variances.clip(min=1e-4))
    yaws = np.arctan2(axes[..., 1, 0], axes[..., 0, 0]).reshape(-1, 1)
    turns = Rotation.from_matrix(ground.axes) * Rotation.from_rotvec(yaws * (0, 0, 1))
    quaternions = turns.as_quat().reshape(*diameters.shape[:2], 4).tolist()
    odds, paths = (
        forecasts.modes.probabilities,
        ground.lift(forecasts.modes.paths[:, :, FUTURE_STEPS]),
    )
    for row, (name, future) in enumerate(
        zip(forecasts.ids, ground.lift(forecasts.futures), strict=True)
    ):
        colour, upright = colour_of(name), quaternions[row][0]
        past = ground.lift(forecasts.histories[row])
        now, raised = past[-1], 0.05 * up
        ahead = _line(np.vstack([now, future[1::2]]) + raised, 0.12, colour)
        ahead.colors = [_rgba(colour, alpha) for alpha in np.linspace(0.99, 0.1, len(ahead.points))]
        discs = [
            _solid(
                future[step] + raised / (2 + i),
                quaternions[row][i],
                (*diameters[row, i], 0.005),
                _rgba(colour, 0.22 / (1 + 2 * i)),
            )
            for i, step in enumerate(steps)
        ]
        height = statures.get(name, USUAL_HEIGHT_M)
        alpha = 0.35 if forecasts.unseen is not None and forecasts.unseen[row] > UNSEEN_S else 0.9
        body = _solid(
            now + height / 2 * up, upright, (WIDTH_M, WIDTH_M, height), _rgba(colour, alpha)
        )
        label = _solid(now + (height + 0.3) * up, upright, (0, 0, 0.4), _rgba(WHITE, 1))
        label.type = Marker.TEXT_VIEW_FACING
        history = _line((past if len(past) > 1 else past[[0, 0]]) + raised, 0.04, WHITE)
        futures = _futures(now + raised / 2, paths[row] + raised / 2, odds[row], colour)
        yield [body, history, ahead, *discs, futures, label]


def _futures(now: np.ndarray, paths: np.ndarray, odds: np.ndarray, colour: Colour) -> Marker:
    """The likelier a future is, the more opaque its line."""
    paths, odds = np.insert(paths[odds >= LIKELY], 0, now, axis=1), odds[odds >= LIKELY]
    ends = paths.repeat(2, axis=1)[:, 1:-1]
    marker = _line(ends.reshape(-1, 3), 0.05, colour)
    marker.type = Marker.LINE_LIST
    shades = [_rgba(colour, 0.99 * np.sqrt(probability)) for probability in odds]
    marker.colors = [shade for shade in shades for _ in range(ends.shape[1])]
    return marker


def _solid(
    place: np.ndarray, turn: Sequence[float], size: Sequence[float], colour: ColorRGBA
) -> Marker:
    marker = Marker(type=Marker.CYLINDER, color=colour)
    position, orientation, scale = marker.pose.position, marker.pose.orientation, marker.scale
    position.x, position.y, position.z = place.tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = turn
    scale.x, scale.y, scale.z = map(float, size)
    return marker


def _line(places: np.ndarray, width: float, colour: Colour) -> Marker:
    points = [Point(x=x, y=y, z=z) for x, y, z in places.tolist()]
    marker = Marker(type=Marker.LINE_STRIP, points=points, color=_rgba(colour, 0.9))
    marker.scale.x = width
    return marker


def _rgba(colour: Colour, alpha: float) -> ColorRGBA:
    blue, green, red = (value / 255 for value in colour)
    return ColorRGBA(r=red, g=green, b=blue, a=float(alpha))
