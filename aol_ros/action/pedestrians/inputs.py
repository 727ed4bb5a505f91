"""The networks' inputs. They are the same for a scene and its mirror image."""

from math import prod

import numpy as np

from aol_ros.action.pedestrians.history import LAGS_S, STEP_S, Past
from aol_ros.people.ranging.outlines import CUT_INSIDE, CUT_OUTSIDE

SPANS = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20])  # steps, over which velocities are measured
SWAY_SPANS = np.array([4, 9, 18])
BOX_INPUTS, TRAVEL_INPUTS = 122, 54
LABEL_INPUTS = BOX_INPUTS + TRAVEL_INPUTS + 1


def label_inputs(past: Past) -> np.ndarray:
    inputs = np.zeros((len(past.rows), LABEL_INPUTS), np.float32)
    if (boxed := past.box_ages >= 0).any():
        inputs[boxed, :BOX_INPUTS] = _of_boxes(past.select(boxed), past.travel_ages[boxed] < 0)
    if (placed := past.travel_ages >= 0).any():
        inputs[placed, BOX_INPUTS:-1] = _of_travels(past.select(placed))
    inputs[:, -1] = np.log(past.periods.clip(0.02, 0.5) / STEP_S)
    return inputs


def crossing_inputs(past: Past) -> np.ndarray:
    """Of people with boxes. The recordings that teach it have no camera motion and no metres."""
    unknown = np.full(len(past.rows), np.nan)
    past = past._replace(pans=0 * past.pans, pan_spans=0 * past.pan_spans, head_levels=unknown)
    return _of_boxes(past, sideways=np.ones(len(unknown), bool))


def cut_edges(past: Past) -> np.ndarray:
    """(n, steps, 3) whether each box ends at the image's side, top and bottom."""
    x, y, width, height = past.boxes.transpose(2, 0, 1)
    reaches = np.stack([np.abs(x) + width / 2, height / 2 - y, height / 2 + y], axis=-1)
    inside = (1 - reaches / past.borders[:, None, (0, 1, 1)]) / 2
    return (inside < CUT_INSIDE) & (inside > -CUT_OUTSIDE)


def _of_boxes(past: Past, sideways: np.ndarray) -> np.ndarray:
    """Motion across the image counts only where `sideways`: a turning robot causes it too."""
    (boxes, pans, crowds), ages = _to_the_right(past), past.box_ages
    x, y, width, height = boxes.transpose(2, 0, 1)
    usual, shapes, sizes = height.mean(axis=1)[:, None], np.log(width / height), np.log(height)
    # The background's shift up to each step, for only as long as the person has been there.
    lived = np.minimum(np.arange(len(LAGS_S)), (ages[:, None] / STEP_S).round().astype(int))
    across, down, zoom = np.take_along_axis(pans, lived[..., None], axis=1).transpose(2, 0, 1)
    edges = np.stack([x + across, y + down - height / 2, y + down + height / 2], 1) / usual[:, None]
    # Driving straight ahead does not change how far someone is to the side, in their own heights.
    aside = (x + across - zoom * x) / height
    series = np.concatenate([edges, np.stack([aside, sizes, shapes], axis=1)], axis=1)
    series[~sideways, ::3], crowds[~sideways] = 0, 0
    cut, known = cut_edges(past), ~np.isnan(past.head_levels)
    return _join(
        _squash(_velocities(series, ages, SPANS), 0.1),
        _squash(_velocities(1 / height[:, None], ages, SPANS[2::2]), 0.5),
        _squash(_velocities(np.stack([across, down, zoom], axis=1), ages, SPANS[2::3]), 0.02)
        * sideways[:, None, None],
        _squash(_sways(series), 0.005),
        4 * (shapes[:, 1:11] - shapes[:, :1]),
        2 * shapes[:, :1] + 2,
        2 * np.stack([shapes.mean(axis=1), shapes.min(axis=1), shapes.max(axis=1)], axis=1) + 2,
        3 * (sizes[:, 0] - sizes.max(axis=1)),
        _squash(shapes.std(axis=1), 0.03),
        np.column_stack([sizes[:, 0] + 2.5, 4 * x[:, 0], 4 * y[:, 0], 4 * past.borders[:, 1] - 1]),
        _squash((y - height / 4)[:, 0] / height[:, 0], 0.5),
        cut[:, 0],
        cut.mean(axis=1),
        crowds,
        np.column_stack([known, 3 * np.where(known, 1 - past.head_levels, 0).clip(-0.3, 1)]),
        np.column_stack([past.pan_spans > 0, past.pan_spans / LAGS_S[-1]]),
        _age_inputs(ages),
    )


def _of_travels(past: Past) -> np.ndarray:
    """In axes that point the way they went, with any turn to the left."""
    path, ages = (past.travels - past.travels[:, :1]) @ (1, 1j), past.travel_ages
    to_heading = np.exp(-1j * np.angle(-path[:, 3:8].sum(axis=1)))
    path, jitters = path * to_heading[:, None], past.jitters @ (1, 1j) * to_heading
    sides = np.where(path[:, 8:].imag.sum(axis=1) < 0, -1, 1)
    series = np.stack([path.real, path.imag * sides[:, None]], axis=1)
    velocities = _velocities(series, ages, SPANS)
    # A range from one camera is far less sure than a bearing, so those two are given apart as well.
    by_ray = path * np.exp(-1j * np.angle(jitters))[:, None] * (jitters != 0)[:, None]
    ray_speeds = np.abs(_velocities(np.stack([by_ray.real, by_ray.imag], 1), ages, SPANS[2::2]))
    steps = np.abs(np.diff(path)) / STEP_S
    return _join(
        _squash(velocities, 0.3),
        _squash(np.hypot(velocities[:, 0], velocities[:, 1]), 0.1),
        _squash(-np.diff(path.real[:, 1:7]) / STEP_S, 0.3),
        _squash(ray_speeds, 0.3),
        _squash(_sways(series), 0.005),
        _squash(np.median(steps[:, :9], axis=1), 0.2),
        _squash(np.abs(path[:, 5:10].mean(axis=1) - path[:, 10:].mean(axis=1)), 0.1),
        _squash(np.abs(jitters), 0.05),
        np.cos(2 * np.angle(jitters)) * (jitters != 0),
        _squash(steps[:, 5:].mean(axis=1), 0.1),
        _squash(steps[:, :5].max(axis=1), 0.3),
        _age_inputs(ages),
    )


def _to_the_right(past: Past) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boxes, pans and crowds, mirrored for those on the left of the image."""
    boxes, pans, crowds = past.boxes.copy(), past.pans.copy(), past.crowds.copy()
    left = boxes[:, 0, 0] < 0
    boxes[left, :, 0] *= -1
    pans[left, :, 0] *= -1
    crowds[left, 2] *= -1
    return boxes, pans, crowds


def _velocities(series: np.ndarray, ages: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """From (n, k, steps) to (n, k, spans). No span is longer than the track."""
    seconds = np.minimum(LAGS_S[spans], ages.clip(min=STEP_S / 2)[:, None])
    return (series[..., :1] - series[..., spans]) / seconds[:, None]


def _sways(series: np.ndarray) -> np.ndarray:
    """How far each series swings about a steady course, by noise or by steps."""
    return np.abs(np.diff(series, 2)).cumsum(axis=-1)[..., SWAY_SPANS] / (SWAY_SPANS + 1)


def _age_inputs(ages: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(ages)), np.log(ages.clip(STEP_S, LAGS_S[-1]) / LAGS_S[-1])])


def _squash(values: np.ndarray, unit: float) -> np.ndarray:
    return np.arcsinh(values / unit) / 2


def _join(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(
        [part.reshape(len(part), prod(part.shape[1:])) for part in parts], 1, dtype=np.float32
    )
