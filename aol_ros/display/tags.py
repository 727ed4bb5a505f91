"""Each person's id and caption on a picture, placed so that they do not cover each other."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from aol_ros.display.captions import caption_of
from aol_ros.display.colours import INK, Colour
from aol_ros.display.drawing import line, text_size, write
from aol_ros.display.legend import LEGEND_PX

Rectangle = tuple[int, int, int, int]  # left, top, right and bottom

ROWS = 4  # that a tag may move up through


class Tag(NamedTuple):
    name: str
    caption: str | None
    corner: tuple[float, float]  # that it stands on
    colour: Colour


def draw_tags(canvas: np.ndarray, tags: Iterable[Tag], scale: float) -> None:
    """The first choose first. A tag that would be covered moves up, or else is only the id."""
    texts: list[tuple[str, Colour]] = []
    areas: list[Rectangle] = []
    for name, caption, (x, y), colour in tags:
        text = caption_of(name, caption)
        left, top, right, bottom = _place(canvas, text, x, y, scale)
        beside = [area for area in areas if area[0] < right and left < area[2]]
        for row in range(ROWS):
            lift = row * (bottom - top + 2)
            area = left, top - lift, right, bottom - lift
            covered = any(other[1] < area[3] and area[1] < other[3] for other in beside)
            if area[1] >= round(LEGEND_PX * scale) and not covered:
                break
        else:
            text = caption_of(name, None)
            area = _place(canvas, text, x, y + bottom - top, scale)  # hanging from the corner
        texts.append((text, colour))
        areas.append(area)
        if area[3] < y - 1:
            line(canvas, np.array([(x, y), (x, area[3])]), colour, scale)
    for (text, colour), (left, top, right, bottom) in zip(texts[::-1], areas[::-1], strict=True):
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, cv2.FILLED)
        write(canvas, text, (left + 3 * scale, bottom - 4 * scale), INK, scale)


def _place(canvas: np.ndarray, text: str, x: float, y: float, scale: float) -> Rectangle:
    """Standing on that point, as far as the image's edges and the legend allow."""
    width, height = text_size(text, scale)[0] + round(6 * scale), round(17 * scale)
    left = max(0, min(round(x) - 1, canvas.shape[1] - width))
    top = max(round(LEGEND_PX * scale), min(round(y), canvas.shape[0]) - height)
    return left, top, left + width, top + height
