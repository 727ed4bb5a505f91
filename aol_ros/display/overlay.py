"""Draws boxes, histories, forecasts and action labels on a camera image."""

from collections.abc import Mapping

import numpy as np

from aol_ros.action.types import SCENE
from aol_ros.display.colours import INK, PALETTE, WHITE, Colour, colour_of
from aol_ros.display.drawing import dots, line, rectangle, scale_of, tint
from aol_ros.display.legend import Legend
from aol_ros.display.tags import Tag, draw_tags
from aol_ros.trajectory.forecasts import Forecasts, ellipse
from aol_ros.trajectory.windows import AHEAD_S

ELLIPSE_STEP = 9  # one second ahead; an ellipse at every step would hide the picture
OPACITY = 0.25
CORNERS = np.array([(-0.5, -0.5), (0.5, 0.5)])


def draw_overlay(
    image: np.ndarray,
    forecasts: Forecasts,
    captions: Mapping[str, str],
    newcomers: Mapping[str, np.ndarray] | None = None,
    status: str = "",
) -> np.ndarray:
    """A copy of the BGR image. Paths are drawn at the feet, where they read as paths.

    `newcomers` are the boxes of those who have no past yet, and so no forecast.
    """
    canvas, scale, newcomers = image.copy(), scale_of(*image.shape[1::-1]), newcomers or {}
    if ids := (*forecasts.ids, *newcomers):
        boxes = np.array([*(each[-1] for each in forecasts.histories), *newcomers.values()])
        corners, known = boxes[:, None, :2] + boxes[:, None, 2:] * CORNERS, len(forecasts.ids)
        paths = _feet(np.concatenate([boxes[:known, None], forecasts.futures], axis=1))
        rows = boxes[:, 3].argsort(kind="stable").tolist()  # the nearest go on top
        for row in (row for row in rows if row < known):
            spread = forecasts.covariances[row, ELLIPSE_STEP]
            outline = ellipse(paths[row, 1 + ELLIPSE_STEP], spread)
            tint(canvas, outline, colour_of(ids[row]), OPACITY)
        for row in rows:
            colour = colour_of(ids[row])
            rectangle(canvas, corners[row], colour, 1.5 * scale)
            if row < known:
                line(canvas, _feet(forecasts.histories[row]), WHITE, scale)
                _forecast(canvas, paths[row], colour, scale)
        tops = corners[:, 0].tolist()
        tags = (Tag(ids[r], captions.get(ids[r]), tops[r], colour_of(ids[r])) for r in rows[::-1])
        draw_tags(canvas, tags, scale)
    if SCENE in captions:
        tag = Tag("scene:", captions[SCENE], (10 * scale, 70 * scale), WHITE)
        draw_tags(canvas, [tag], 1.5 * scale)
    status = status or f"member {forecasts.member}   training round {forecasts.training_rounds}"
    _legend(canvas, status, scale)
    return canvas


def _forecast(canvas: np.ndarray, path: np.ndarray, colour: Colour, scale: float) -> None:
    for ink, margin in ((INK, 1), (colour, 0)):
        line(canvas, path, ink, 2 * scale + 2 * margin)
        dots(canvas, path[5::5], ink, 3.5 * scale + margin)  # every half second


def _legend(canvas: np.ndarray, status: str, scale: float) -> None:
    legend = Legend(canvas, scale)
    if (mark := legend.add("past", 28)) is not None:
        line(canvas, mark, WHITE, scale)
    if (mark := legend.add(f"next {AHEAD_S[-1]:.1f} s", 48, len(AHEAD_S) + 1)) is not None:
        _forecast(canvas, mark, PALETTE[0], scale)
    if (mark := legend.add(f"90% at {AHEAD_S[ELLIPSE_STEP]:.0f} s", 28)) is not None:
        tint(canvas, ellipse(mark.mean(axis=0), scale**2 * np.array([45, 0, 12])), WHITE, OPACITY)
    legend.finish(status)


def _feet(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] * (0, 0.5)
