"""Solids, lines and text as markers, and the deletion of those that are no longer drawn."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from aol_ros.display.colours import Colour

Key = tuple[str, int]  # a marker's namespace and id

LIFETIME = Duration(sec=1)  # so that nothing stays behind when the stream stops
SPACE_WIDTH = 0.5  # of the text's height. RViz's own spaces are a metre wide


class MarkerCanvas:
    """It fills each key's marker again, for making one takes far longer than filling it."""

    def __init__(self) -> None:
        self._shown: dict[Key, Marker] = {}
        self._drawn: dict[Key, Marker] = {}

    def solid(
        self,
        key: Key,
        kind: int,
        place: Sequence[float],
        turn: Sequence[float],
        size: Sequence[float],
        colour: ColorRGBA,
    ) -> Marker:
        marker = self._marker(key, kind, colour)
        position, orientation, scale = marker.pose.position, marker.pose.orientation, marker.scale
        position.x, position.y, position.z = place
        orientation.x, orientation.y, orientation.z, orientation.w = turn
        scale.x, scale.y, scale.z = size
        return marker

    def text(
        self, key: Key, text: str, place: Sequence[float], height: float, colour: ColorRGBA
    ) -> None:
        size, level = (SPACE_WIDTH * height, 0.0, height), (0.0, 0.0, 0.0, 1.0)
        self.solid(key, Marker.TEXT_VIEW_FACING, place, level, size, colour).text = text

    def line(
        self,
        key: Key,
        places: np.ndarray,
        width: float,
        colour: ColorRGBA,
        kind: int = Marker.LINE_STRIP,
    ) -> Marker:
        marker = self._marker(key, kind, colour)
        marker.scale.x = width
        points = marker.points
        del points[len(places) :]
        points += [Point() for _ in range(len(places) - len(points))]
        for point, place in zip(points, places.tolist(), strict=True):
            point.x, point.y, point.z = place
        return marker

    def polygon(self, key: Key, corners: np.ndarray, colour: ColorRGBA) -> None:
        """Filled, as a fan of triangles around its middle."""
        middle = np.broadcast_to(corners.mean(axis=0), corners.shape)
        fan = np.stack([middle, corners, np.roll(corners, -1, axis=0)], axis=1).reshape(-1, 3)
        marker = self.line(key, fan, 1.0, rgba((255, 255, 255), 1), Marker.TRIANGLE_LIST)
        marker.scale.y = marker.scale.z = 1.0
        marker.colors = [colour] * len(fan)  # with these, RViz does not shade it

    def finish(self, header: Header) -> MarkerArray:
        """All that was drawn since the last call. Publish it before drawing again."""
        markers = [
            Marker(ns=namespace, id=number, action=Marker.DELETE)
            for namespace, number in self._shown
            if (namespace, number) not in self._drawn
        ]
        markers += self._drawn.values()
        for marker in markers:
            marker.header = header
        self._shown, self._drawn = self._drawn, {}
        return MarkerArray(markers=markers)

    def _marker(self, key: Key, kind: int, colour: ColorRGBA) -> Marker:
        marker = self._shown.get(key) or Marker(ns=key[0], id=key[1], lifetime=LIFETIME)
        marker.type, marker.color = kind, colour
        self._drawn[key] = marker
        return marker


@lru_cache(maxsize=1024)
def rgba(colour: Colour, alpha: float) -> ColorRGBA:
    blue, green, red = (value / 255 for value in colour)
    return ColorRGBA(r=red, g=green, b=blue, a=float(alpha))
