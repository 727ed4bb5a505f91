"""Draws boxes, histories, forecasts and action labels on a camera image."""

from collections.abc import Mapping

import cv2
import numpy as np

from aol_ros.action.types import SCENE
from aol_ros.display.captions import caption_of
from aol_ros.display.colours import PALETTE, WHITE, Colour, colour_of
from aol_ros.trajectory.forecasts import Forecasts, ellipse
from aol_ros.trajectory.windows import AHEAD_S

Rectangle = tuple[int, int, int, int]  # left, top, width and height

INK = (25, 25, 25)
FONT = cv2.FONT_HERSHEY_SIMPLEX
LABEL_SIZE, LABEL_ROWS = 0.48, 4
LEGEND_PX = 28
SUBPIXEL_BITS = 3
ELLIPSE_STEP = 9  # one second ahead; an ellipse at every step would hide the picture


def draw_overlay(
    image: np.ndarray, forecasts: Forecasts, captions: Mapping[str, str]
) -> np.ndarray:
    """A copy of the BGR image. Paths are drawn at the feet, where they read as paths."""
    scale = max(0.75, max(image.shape) / 900)
    people = sorted(
        zip(
            forecasts.ids,
            forecasts.histories,
            forecasts.futures,
            forecasts.covariances,
            strict=True,
        ),
        key=lambda person: person[1][-1, 3],  # the nearest go on top
    )
    canvas = image.copy()
    for name, _, future, covariances in people:
        _tint(
            canvas, ellipse(_feet(future)[ELLIPSE_STEP], covariances[ELLIPSE_STEP]), colour_of(name)
        )

    for name, history, future, _ in people:
        colour, now = colour_of(name), history[-1]
        _line(canvas, _corners(now), colour, 1.5 * scale, closed=True)
        _history(canvas, _feet(history), scale)
        _forecast(canvas, _feet(np.vstack([now, future])), colour, scale)
    corners = {name: _corners(history[-1])[0] for name, history, *_ in reversed(people)}
    _labels(canvas, corners, captions, scale)
    if SCENE in captions:
        text, corner = f"scene: {captions[SCENE]}", scale * np.array([10, 60])
        _label(canvas, text, _place(canvas, text, corner, 1.5 * scale), WHITE, 1.5 * scale)
    _legend(canvas, forecasts, scale)
    return canvas


def _tint(canvas: np.ndarray, outline: np.ndarray, colour: Colour) -> None:
    low, high = (
        edge.clip(0, canvas.shape[1::-1]).astype(int)
        for edge in (outline.min(axis=0), outline.max(axis=0) + 2)
    )
    if (patch := canvas[low[1] : high[1], low[0] : high[0]]).size:
        filled = cv2.fillPoly(
            patch.copy(), [_fixed(outline - low)], colour, cv2.LINE_AA, SUBPIXEL_BITS
        )
        patch[:] = cv2.addWeighted(filled, 0.25, patch, 0.75, 0)


def _history(canvas: np.ndarray, path: np.ndarray, scale: float) -> None:
    _line(canvas, path, WHITE, scale)


def _forecast(canvas: np.ndarray, path: np.ndarray, colour: Colour, scale: float) -> None:
    for ink, margin in ((INK, 1), (colour, 0)):
        _line(canvas, path, ink, 2 * scale + 2 * margin)
        for x, y in _fixed(path[5::5]).tolist():  # a dot every half second
            radius = round((3.5 * scale + margin) * 2**SUBPIXEL_BITS)
            cv2.circle(canvas, (x, y), radius, ink, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def _labels(
    canvas: np.ndarray, corners: Mapping[str, np.ndarray], captions: Mapping[str, str], scale: float
) -> None:
    """The first choose first. A label that would be covered moves up, or else is only the id."""
    placed: list[tuple[str, Rectangle, Colour]] = []
    top = round(LEGEND_PX * scale)
    for name, corner in corners.items():
        text = caption_of(name, captions.get(name))
        x, y, width, height = _place(canvas, text, corner, scale)
        for row in range(LABEL_ROWS):
            area = x, y - row * (height + 2), width, height
            if area[1] >= top and not any(_overlap(area, other) for _, other, _ in placed):
                break
        else:
            text = caption_of(name, None)
            area = _place(canvas, text, np.add(corner, (0, height)), scale)  # inside the box
        placed.append((text, area, colour_of(name)))
        _line(canvas, np.array([corner, (corner[0], area[1])]), colour_of(name), scale)
    for text, area, colour in reversed(placed):
        _label(canvas, text, area, colour, scale)


def _place(canvas: np.ndarray, text: str, corner: np.ndarray, scale: float) -> Rectangle:
    """Standing on the corner, as far as the image's edges and the legend allow."""
    (width, height), _ = cv2.getTextSize(text, FONT, LABEL_SIZE * scale, 1)
    width, height = width + 5, height + 6
    x = max(0, min(round(corner[0]) - 1, canvas.shape[1] - width))
    return x, max(round(LEGEND_PX * scale), round(corner[1]) - height), width, height


def _overlap(a: Rectangle, b: Rectangle) -> bool:
    return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))


def _label(canvas: np.ndarray, text: str, area: Rectangle, colour: Colour, scale: float) -> None:
    x, y, width, height = area
    cv2.rectangle(canvas, (x, y), (x + width, y + height), colour, cv2.FILLED)
    origin = x + 3, y + height - 4
    cv2.putText(canvas, text, origin, FONT, LABEL_SIZE * scale, INK, 1, cv2.LINE_AA)


def _legend(canvas: np.ndarray, forecasts: Forecasts, scale: float) -> None:
    canvas[: round(LEGEND_PX * scale)] //= 4

    def at(*xs: float) -> np.ndarray:
        return scale * np.array([(x, 14) for x in xs])

    def write(text: str, x: float) -> None:
        origin = (round(x), round(19 * scale))
        cv2.putText(canvas, text, origin, FONT, 0.5 * scale, WHITE, max(1, int(scale)), cv2.LINE_AA)

    _history(canvas, at(12, 40), scale)
    write("past", 48 * scale)
    _forecast(canvas, at(*np.linspace(102, 150, len(AHEAD_S) + 1)), PALETTE[0], scale)
    write(f"next {AHEAD_S[-1]:.1f} s", 162 * scale)
    _tint(canvas, ellipse(at(272)[0], scale**2 * np.array([45, 0, 12])), WHITE)
    write(f"90% at {AHEAD_S[ELLIPSE_STEP]:.0f} s", 294 * scale)
    status = f"member {forecasts.member}   training round {forecasts.training_rounds}"
    (width, _), _ = cv2.getTextSize(status, FONT, 0.5 * scale, max(1, int(scale)))
    if (start := canvas.shape[1] - width - 12 * scale) > 390 * scale:
        write(status, start)


def _line(
    canvas: np.ndarray, points: np.ndarray, colour: Colour, width: float, closed: bool = False
) -> None:
    thickness = max(1, round(width))
    cv2.polylines(canvas, [_fixed(points)], closed, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _corners(box: np.ndarray) -> np.ndarray:
    return box[:2] + box[2:] / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def _feet(boxes: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, 0], boxes[:, 1] + boxes[:, 3] / 2])


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points.clip(-1e5, 1e5) * 2**SUBPIXEL_BITS).round().astype(np.int32)
