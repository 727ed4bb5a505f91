"""Draws boxes, histories, forecasts and action labels on a camera image."""

from collections.abc import Mapping
from zlib import crc32

import cv2
import numpy as np

from aol_ros.action.features import SCENE
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import AHEAD_S

Colour = tuple[int, int, int]  # blue, green, red

PALETTE = (
    (255, 200, 40),
    (40, 170, 255),
    (110, 235, 90),
    (200, 110, 255),
    (60, 235, 255),
    (255, 150, 170),
    (210, 245, 80),
    (110, 110, 255),
)
WHITE, INK = (255, 255, 255), (25, 25, 25)
FONT = cv2.FONT_HERSHEY_SIMPLEX
SUBPIXEL_BITS = 3
LONGEST_ID = 12


def draw_overlay(
    image: np.ndarray, forecasts: Forecasts, captions: Mapping[str, str]
) -> np.ndarray:
    """A copy of the BGR image. Paths are drawn at the feet, where they read as paths."""
    scale = max(0.75, max(image.shape) / 900)
    people = sorted(
        zip(forecasts.ids, forecasts.histories, forecasts.futures, strict=True),
        key=lambda person: person[1][-1, 3],  # the nearest go on top
    )
    tinted = image.copy()
    for name, _, future in people:
        cv2.fillPoly(
            tinted, [_fixed(_corners(future[-1]))], _colour(name), cv2.LINE_AA, SUBPIXEL_BITS
        )
    canvas = cv2.addWeighted(tinted, 0.22, image, 0.78, 0)

    for name, history, future in people:
        colour, now = _colour(name), history[-1]
        _line(canvas, _corners(now), colour, 1.5 * scale, closed=True)
        _history(canvas, _feet(history), scale)
        _forecast(canvas, _feet(np.vstack([now, future])), colour, scale)
        text = f"{name[:LONGEST_ID]} {captions.get(name, '')}".strip()
        _label(canvas, text, _corners(now)[0], colour, scale)
    if SCENE in captions:
        _label(canvas, f"scene: {captions[SCENE]}", scale * np.array([10, 60]), WHITE, 1.5 * scale)
    _legend(canvas, forecasts, scale)
    return canvas


def _history(canvas: np.ndarray, path: np.ndarray, scale: float) -> None:
    _line(canvas, path, WHITE, scale)


def _forecast(canvas: np.ndarray, path: np.ndarray, colour: Colour, scale: float) -> None:
    for ink, margin in ((INK, 1), (colour, 0)):
        _line(canvas, path, ink, 2 * scale + 2 * margin)
        for x, y in _fixed(path[5::5]).tolist():  # a dot every half second
            radius = round((3.5 * scale + margin) * 2**SUBPIXEL_BITS)
            cv2.circle(canvas, (x, y), radius, ink, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def _label(canvas: np.ndarray, text: str, corner: np.ndarray, colour: Colour, scale: float) -> None:
    (width, height), _ = cv2.getTextSize(text, FONT, 0.42 * scale, 1)
    x, y = max(0, round(corner[0]) - 1), max(height + 5, round(corner[1]))
    cv2.rectangle(canvas, (x, y - height - 5), (x + width + 5, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 3, y - 3), FONT, 0.42 * scale, INK, 1, cv2.LINE_AA)


def _legend(canvas: np.ndarray, forecasts: Forecasts, scale: float) -> None:
    canvas[: round(28 * scale)] //= 4

    def at(*xs: float) -> np.ndarray:
        return scale * np.array([(x, 14) for x in xs])

    def write(text: str, x: float) -> None:
        origin = (round(x), round(19 * scale))
        cv2.putText(canvas, text, origin, FONT, 0.5 * scale, WHITE, max(1, int(scale)), cv2.LINE_AA)

    _history(canvas, at(12, 40), scale)
    write("past", 48 * scale)
    _forecast(canvas, at(*np.linspace(102, 150, len(AHEAD_S) + 1)), PALETTE[0], scale)
    write(f"next {AHEAD_S[-1]:.1f} s", 162 * scale)
    status = f"member {forecasts.member}   training round {forecasts.training_rounds}"
    (width, _), _ = cv2.getTextSize(status, FONT, 0.5 * scale, max(1, int(scale)))
    if (start := canvas.shape[1] - width - 12 * scale) > 270 * scale:
        write(status, start)


def _line(
    canvas: np.ndarray, points: np.ndarray, colour: Colour, width: float, closed: bool = False
) -> None:
    thickness = max(1, round(width))
    cv2.polylines(canvas, [_fixed(points)], closed, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _colour(name: str) -> Colour:
    return PALETTE[crc32(name.encode()) % len(PALETTE)]


def _corners(box: np.ndarray) -> np.ndarray:
    return box[:2] + box[2:] / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def _feet(boxes: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, 0], boxes[:, 1] + boxes[:, 3] / 2])


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points.clip(-1e5, 1e5) * 2**SUBPIXEL_BITS).round().astype(np.int32)
