"""People, their past, their forecasts and their actions as RViz markers."""

from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from aol_ros.nodes.colours import WHITE, Colour, caption_of, colour_of
from aol_ros.trajectory.forecasts import CHI2_90, Forecasts
from aol_ros.trajectory.ground.positions import Ground

ELLIPSE_STEPS = {"uncertainty_1s": 4, "uncertainty_2s": 9}
KINDS = ("people", "history", "forecast", *ELLIPSE_STEPS, "labels")
LIFETIME = Duration(sec=1)  # so that nothing stays behind when the stream stops
BODY = (0.45, 0.45, 1.7)


class Markers:
    """A person keeps their markers' id for as long as they are in view."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(
        self, forecasts: Forecasts, ground: Ground, captions: Mapping[str, str], header: Header
    ) -> MarkerArray:
        before, taken = self._numbers, set(self._numbers.values())
        free = (number for number in count() if number not in taken)
        self._numbers = {n: before[n] if n in before else next(free) for n in forecasts.ids}
        markers = [
            Marker(header=header, ns=kind, id=number, action=Marker.DELETE)
            for number in sorted(taken - set(self._numbers.values()))
            for kind in KINDS
        ]
        for row, name in enumerate(forecasts.ids):
            shapes = _shapes(forecasts, row, ground, caption_of(name, captions.get(name)))
            for kind, marker in zip(KINDS, shapes, strict=True):
                marker.header, marker.lifetime = header, LIFETIME
                marker.ns, marker.id = kind, self._numbers[name]
                markers.append(marker)
        return MarkerArray(markers=markers)


def _shapes(forecasts: Forecasts, row: int, ground: Ground, text: str) -> Iterator[Marker]:
    """One of each of the KINDS."""
    colour, past = colour_of(forecasts.ids[row]), forecasts.histories[row]
    now, future = past[-1], forecasts.futures[row]

    def solid(
        kind: int, at: np.ndarray, up: float, size: tuple[float, ...], yaw: float = 0
    ) -> Marker:
        x, y, z = (ground.lift(at) + up * ground.axes[:, 2]).tolist()
        turn = Rotation.from_matrix(ground.axes) * Rotation.from_rotvec([0, 0, yaw])
        orientation = Quaternion(**dict(zip("xyzw", turn.as_quat().tolist(), strict=True)))
        pose = Pose(position=Point(x=x, y=y, z=z), orientation=orientation)
        return Marker(type=kind, pose=pose, scale=Vector3(**dict(zip("xyz", size, strict=True))))

    def line(path: np.ndarray, width: float) -> Marker:
        places = (ground.lift(path) + 0.05 * ground.axes[:, 2]).tolist()
        points = [Point(x=x, y=y, z=z) for x, y, z in places]
        return Marker(type=Marker.LINE_STRIP, points=points, scale=Vector3(x=width))

    yield _painted(solid(Marker.CYLINDER, now, BODY[2] / 2, BODY), colour, 0.9)
    yield _painted(line(past if len(past) > 1 else past[[0, 0]], 0.04), WHITE, 0.7)
    ahead = _painted(line(np.vstack([now, future[1::2]]), 0.12), colour, 0.99)
    ahead.colors = [_rgba(colour, alpha) for alpha in np.linspace(0.99, 0.1, len(ahead.points))]
    yield ahead
    for layer, step in enumerate(ELLIPSE_STEPS.values(), start=1):
        variances, axes = np.linalg.eigh(forecasts.covariances[row, step][[[0, 1], [1, 2]]])
        size = (*(2 * np.sqrt(CHI2_90 * variances.clip(min=1e-4))).tolist(), 0.005)
        disc = solid(Marker.CYLINDER, future[step], 0.03 / layer, size, np.arctan2(*axes[::-1, 0]))
        yield _painted(disc, colour, 0.25 / layer)
    label = _painted(solid(Marker.TEXT_VIEW_FACING, now, BODY[2] + 0.3, (0.0, 0.0, 0.4)), WHITE, 1)
    label.text = text
    yield label


def _painted(marker: Marker, colour: Colour, alpha: float) -> Marker:
    marker.color = _rgba(colour, alpha)
    return marker


def _rgba(colour: Colour, alpha: float) -> ColorRGBA:
    blue, green, red = (value / 255 for value in colour)
    return ColorRGBA(r=red, g=green, b=blue, a=float(alpha))
