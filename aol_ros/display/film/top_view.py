"""Draws the forecasts in metres from above, on a grid, with the robot and what its cameras see."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.display.captions import caption_of
from aol_ros.display.colours import (
    AMBER,
    BACKDROP,
    GREY,
    INK,
    PALETTE,
    SKY,
    WHITE,
    Colour,
    colour_of,
    faded,
)
from aol_ros.display.drawing import dots, hairlines, line, text_size, tint, write
from aol_ros.display.film.annotations import Annotation, Annotator
from aol_ros.display.film.situations import Situation
from aol_ros.display.film.viewport import Viewport
from aol_ros.display.ground_style import (
    ELLIPSES,
    GHOSTS_SHARE,
    LIKELY,
    NOTABLE,
    by_importance,
    ghosts_of,
)
from aol_ros.display.legend import LEGEND_PX, Legend
from aol_ros.display.robot_view import RobotView
from aol_ros.geometry.planar import PlanarPose
from aol_ros.trajectory.forecasts import Forecasts, ellipse
from aol_ros.trajectory.ground.windows import AHEAD_S

SQUARES_A_BLOCK, SMALLEST_SQUARE_PX = 5, 9  # squares are 1 m, or else 5 m, 25 m and so on
BODY_M, ROBOT_M = 0.22, 0.45  # radii
ARROW = np.array([(1.2, 0), (-0.8, 0.8), (-0.35, 0), (-0.8, -0.8)])
CAPTIONS = 12  # in a crowd, only so many who are nearest have more text than their id
BRIGHTER = 1.4  # than in RViz, where the ellipses are lit
BOLD_M2 = 1.0  # an ellipse with more variance is fainter
HELD_STEP = 9  # the view holds where people will be at this step, as well as where they are


@dataclass(frozen=True)
class GroundSheet:
    """An image, and where the ground lies on it."""

    canvas: np.ndarray
    middle: PlanarPose  # in the ground's axes
    zoom: float  # pixels a metre
    scale: float  # of lines and text

    @cached_property
    def size(self) -> np.ndarray:
        return np.array(self.canvas.shape[1::-1])

    @cached_property
    def centre(self) -> np.ndarray:
        return np.add(self.size, (0, LEGEND_PX * self.scale)) / 2

    @property
    def radius(self) -> float:
        """Of a person, in pixels."""
        return min(max(BODY_M * self.zoom, 4.5 * self.scale), 9 * self.scale)

    def within(self, pixels: np.ndarray) -> np.ndarray:
        """The nearest places at which a person is wholly in view."""
        margin = 1.5 * self.radius
        return pixels.clip((margin, margin + LEGEND_PX * self.scale), self.size - margin)

    def at(self, points: np.ndarray) -> np.ndarray:
        """From metres (..., 2) to pixels."""
        return self.middle.inverse.move(points) * (self.zoom, -self.zoom) + self.centre


class TopView:
    def __init__(self, size: ImageSize, scale: float) -> None:
        self._blank = np.full((size.height, size.width, 3), BACKDROP, np.uint8)
        self._scale, self._annotator = scale, Annotator(scale)
        self._viewport = Viewport(size.width, size.height - LEGEND_PX * self._scale)

    def draw(self, situation: Situation, status: str = "") -> np.ndarray:
        canvas, scale = self._blank.copy(), self._scale
        if situation.metres and situation.robot:
            (people, forecasts), robot = situation.metres, situation.robot
            # The view moves in the tracking frame, so a jump in the odometry moves only the grid.
            facing, to_tracking = _facing(robot), people.placement.inverse
            ghosts = ghosts_of(forecasts)
            seen = np.array([name not in ghosts for name in forecasts.ids], bool)
            held = np.concatenate([forecasts.present[seen], forecasts.futures[seen, HELD_STEP]])
            middle, zoom = self._viewport.follow(
                people.time, facing and to_tracking @ facing, to_tracking.move(held)
            )
            sheet = GroundSheet(canvas, people.placement @ middle, zoom, scale)
            block = _grid(sheet, numbered=facing is None)
            _robot(sheet, robot, facing)
            rows = by_importance(forecasts, (facing or sheet.middle).origin)
            _people(sheet, forecasts, rows)
            bodies = sheet.at(np.vstack([forecasts.present, *([facing.origin] if facing else [])]))
            notes = _notes(sheet, forecasts, situation.captions, rows)
            self._annotator.draw(canvas, notes, bodies, sheet.radius)
            _scale_bar(sheet, block)
            if not people.has_odometry:
                _warn(canvas, "no odometry", scale)
        else:
            _warn(canvas, "no metres", scale)
        _legend(canvas, status, scale)
        return canvas


def _facing(view: RobotView) -> PlanarPose | None:
    """The robot, turned as its only camera is, so that left and right are as in the image."""
    robot = view.robot
    if len(view.cameras) != 1:
        return robot or (PlanarPose() if view.cameras else None)
    ((place, corners, _),) = view.cameras
    # From the image's left edge to its right, which holds for a camera that looks down, too.
    ahead = 1j * complex(*(np.array([-1, 1, 1, -1]) @ corners[:, :2]))
    turn = ahead / abs(ahead) if abs(ahead) > 0.1 else robot.turn if robot else 1
    return PlanarPose(robot.shift if robot else complex(*place[:2]), turn)


def _grid(sheet: GroundSheet, numbered: bool) -> float:
    """Returns the side of a block of squares, in metres."""
    canvas, scale = sheet.canvas, sheet.scale
    square = 1.0
    while square * sheet.zoom < SMALLEST_SQUARE_PX * scale:
        square *= SQUARES_A_BLOCK
    reach, origin = np.hypot(*sheet.size) / 2 / sheet.zoom, sheet.middle.origin
    block = square * SQUARES_A_BLOCK
    for side, opacity in ((square, 0.035), (block, 0.11)):
        for axis in (0, 1):
            first, last = np.ceil((origin[axis] + np.array([-reach, reach])) / side)
            marks = side * np.arange(first, last)
            ends = np.tile([origin - reach, origin + reach], (len(marks), 1, 1))
            ends[..., axis] = marks[:, None]
            hairlines(canvas, ends := sheet.at(ends), faded(WHITE, opacity))
            if numbered and side == block:
                for mark, (x, y) in zip(marks, ends[:, 0] + (4 * scale, -4 * scale), strict=True):
                    start = (4 * scale, y) if axis else (x, (LEGEND_PX + 14) * scale)
                    write(canvas, f"{mark + 0:.0f}", start, faded(WHITE, 0.45), 0.85 * scale)
    return block


def _scale_bar(sheet: GroundSheet, block: float) -> None:
    scale, metres = sheet.scale, block
    if block * sheet.zoom > sheet.size[0] / 2:
        metres /= SQUARES_A_BLOCK
    (right, y), tick = sheet.size - 14 * scale, 5 * scale
    left, text = right - metres * sheet.zoom, f"{metres:.0f} m"
    bar = np.array([(left, y - tick), (left, y), (right, y), (right, y - tick)])
    line(sheet.canvas, bar, WHITE, scale)
    write(
        sheet.canvas, text, ((left + right - text_size(text, scale)[0]) / 2, y - tick), WHITE, scale
    )


def _robot(sheet: GroundSheet, view: RobotView, facing: PlanarPose | None) -> None:
    for camera in view.cameras:
        tint(sheet.canvas, sheet.at(camera.seen), SKY, 0.07)
        line(sheet.canvas, sheet.at(camera.seen), faded(SKY, 0.4), sheet.scale, closed=True)
    if pose := view.robot or facing:
        radius = max(ROBOT_M, 9 * sheet.scale / sheet.zoom)
        tint(sheet.canvas, sheet.at(pose.move(radius * ARROW)), WHITE, 1)
    for camera in view.cameras:
        dots(sheet.canvas, sheet.at(camera.place[:2]), SKY, 2.5 * sheet.scale)


def _people(sheet: GroundSheet, forecasts: Forecasts, rows: list[int]) -> None:
    """Those whose rows come first are drawn on top."""
    canvas, scale, ids, ghosts = sheet.canvas, sheet.scale, forecasts.ids, ghosts_of(forecasts)
    colours = [GREY if name in ghosts else colour_of(name) for name in ids]
    for step, opacity in ELLIPSES.values():
        centres, spreads = forecasts.futures[:, step], forecasts.covariances[:, step]
        # Someone just found may be anywhere, and their ellipses must not hide the others.
        shares = (BOLD_M2 / (spreads[:, 0] + spreads[:, 2])).clip(GHOSTS_SHARE, 1).tolist()
        for row in rows:
            share = GHOSTS_SHARE if ids[row] in ghosts else shares[row]
            outline = sheet.at(ellipse(centres[row], spreads[row]))
            tint(canvas, outline, colours[row], BRIGHTER * opacity * share)
            line(canvas, outline, faded(colours[row], 0.15 + 0.3 * share), 1, closed=True)
    places, paths = sheet.at(forecasts.present), sheet.at(forecasts.modes.paths)
    for row in rows[::-1]:
        line(canvas, sheet.at(forecasts.histories[row]), faded(WHITE, 0.75), scale)
        chances = forecasts.modes.probabilities[row].tolist()
        for path, chance in zip(paths[row, ::-1], chances[::-1], strict=True):
            if chance >= LIKELY:
                # A lone future is only a straight line, however certain its odds are.
                weight = chance if chance < 1 else LIKELY
                _future(canvas, np.vstack([places[row], path]), weight, colours[row], scale)
    for row in rows[::-1]:
        name, place = ids[row], places[row]
        if (place == (edge := sheet.within(place))).all():
            _body(canvas, place, sheet.radius, colour_of(name), hollow=name in ghosts)
        elif name not in ghosts:  # an arrow at the edge points to them
            pose = PlanarPose(complex(*edge), np.exp(1j * np.angle(complex(*(place - edge)))))
            tint(canvas, pose.move(sheet.radius * ARROW), colours[row], 1)


def _notes(
    sheet: GroundSheet, forecasts: Forecasts, captions: Mapping[str, str], rows: list[int]
) -> Iterator[Annotation]:
    """Captions, and then the odds at the end of each person's likeliest future."""
    ids, ghosts, modes = forecasts.ids, ghosts_of(forecasts), forecasts.modes
    places, ends = sheet.at(forecasts.present), sheet.at(modes.paths[:, 0, -1]).tolist()
    edges = sheet.within(places)
    shown = (edges == places).all(axis=1).tolist()
    for rank, row in enumerate(rows):
        name = ids[row]
        said = ghosts.get(name, captions.get(name)) if shown[row] and rank < CAPTIONS else None
        if shown[row] or name not in ghosts:
            texts = caption_of(name, said), caption_of(name, None)
            colour = GREY if name in ghosts else colour_of(name)
            yield Annotation(name, texts, edges[row].tolist(), colour)
    for row in rows[:CAPTIONS]:
        if NOTABLE <= (chance := modes.probabilities[row, 0]) < 1:
            yield Annotation(None, [f"{chance:.0%}"], ends[row], faded(colour_of(ids[row]), 0.8))


def _future(
    canvas: np.ndarray, path: np.ndarray, chance: float, colour: Colour, scale: float
) -> None:
    """The likelier it is, the wider and the brighter."""
    shade = faded(colour, min(1, 0.3 + 1.4 * chance))
    line(canvas, path, shade, (0.6 + 4 * chance) * scale)
    dots(canvas, path[-1], shade, (1.5 + 3 * chance) * scale)


def _body(
    canvas: np.ndarray, place: np.ndarray, radius: float, colour: Colour, hollow: bool
) -> None:
    dots(canvas, place, INK, radius + 1.5)
    dots(canvas, place, colour, radius)
    if hollow:
        dots(canvas, place, BACKDROP, 0.6 * radius)


def _warn(canvas: np.ndarray, text: str, scale: float) -> None:
    write(canvas, text, (12 * scale, canvas.shape[0] - 14 * scale), AMBER, scale)


def _legend(canvas: np.ndarray, status: str, scale: float) -> None:
    legend = Legend(canvas, scale)
    if (mark := legend.add("past", 24)) is not None:
        line(canvas, mark, faded(WHITE, 0.75), scale)
    if (mark := legend.add(f"next {AHEAD_S[-1]:.1f} s, by odds", 28)) is not None:
        _future(canvas, mark, 0.5, PALETTE[0], scale)
    times = " and ".join(f"{AHEAD_S[step]:.0f}" for step, _ in ELLIPSES.values())
    if (mark := legend.add(f"90% at {times} s", 26)) is not None:
        for spread in (10, 35):
            outline = ellipse(mark.mean(axis=0), scale**2 * spread * np.array([1, 0, 0.4]))
            tint(canvas, outline, WHITE, 0.2)
    if (mark := legend.add("unseen", 10)) is not None:
        _body(canvas, mark.mean(axis=0), 5 * scale, GREY, hollow=True)
    legend.finish(status)
