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

ABOVE, BELOW = range(-1, -5, -1), range(4)  # the rows that a tag tries, counted from its corner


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
        for said, rows in ((caption, ABOVE), (None, BELOW)):
            text = caption_of(name, said)
            area, is_free = _place(canvas, text, (x, y), rows, areas, scale)
            if is_free:
                break
        texts.append((text, colour))
        areas.append(area)
        if area[3] < y - 1:
            line(canvas, np.array([(x, y), (x, area[3])]), colour, scale)
    for (text, colour), (left, top, right, bottom) in zip(texts[::-1], areas[::-1], strict=True):
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, cv2.FILLED)
        write(canvas, text, (left + 3 * scale, bottom - 4 * scale), INK, scale)


def _place(
    canvas: np.ndarray,
    text: str,
    corner: tuple[float, float],
    rows: range,
    taken: list[Rectangle],
    scale: float,
) -> tuple[Rectangle, bool]:
    """In the first of these rows that is free, as far as the image's edges and the legend allow."""
    width, height = text_size(text, scale)[0] + round(6 * scale), round(17 * scale)
    left = max(0, min(round(corner[0]) - 1, canvas.shape[1] - width))
    beside = [area for area in taken if area[0] < left + width and left < area[2]]
    highest, lowest = round(LEGEND_PX * scale), canvas.shape[0] - height
    tops = [max(highest, min(round(corner[1]) + row * (height + 2) + 2, lowest)) for row in rows]
    free = (top for top in tops if not any(a[1] < top + height and top < a[3] for a in beside))
    top = next(free, None)
    chosen = tops[0] if top is None else top
    return (left, chosen, left + width, chosen + height), top is not None
