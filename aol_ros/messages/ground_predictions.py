"""Forecasts in metres as ROS messages, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.messages.cdr.writing import header_fields, packed
from aol_ros.messages.predictions import forecast_fields, unpack, writer_of
from aol_ros.messages.types import GROUND_PREDICTIONS
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "z")
HISTORY_FIELDS = ("history_x", "history_y", "history_z")
MODE_FIELDS = tuple(f"mode_{name}" for name in FUTURE_FIELDS + SPREADS)


def write_ground_predictions(forecasts: Forecasts, ground: Ground, stamp_ns: int) -> bytes:
    count, (odds, paths, covariances) = len(forecasts.ids), forecasts.modes
    futures = _lifted(forecasts.futures, forecasts.covariances, ground)
    pasts = ground.lift(np.concatenate([np.empty((0, 2)), *forecasts.histories]))
    counts = (kept := odds > 0).sum(axis=1)
    modes = _lifted(paths[kept], covariances[kept], ground)
    unseen = np.zeros(count) if forecasts.unseen is None else forecasts.unseen
    each = "predictions."
    return writer_of(GROUND_PREDICTIONS)(
        header_fields(stamp_ns, ground.frame)
        | forecast_fields(forecasts, STEP_S)
        | {"optical": ground.optical, f"{each}unseen": unseen.tolist()}
        | packed(each, FUTURE_FIELDS + SPREADS, futures, [HORIZON_STEPS] * count)
        | packed(each, HISTORY_FIELDS, pasts, map(len, forecasts.histories))
        | packed(each, ["mode_probabilities"], odds[kept], counts.tolist())
        | packed(each, MODE_FIELDS, modes, (HORIZON_STEPS * counts).tolist())
    )


def to_ground_forecasts(message: Any) -> tuple[Forecasts, Ground]:
    people, ground = message.predictions, Ground(message.header.frame_id, message.optical)
    axes = ground.axes
    futures = np.reshape([unpack(FUTURE_FIELDS, p) for p in people], (-1, HORIZON_STEPS, 3)) @ axes
    terms = np.reshape([unpack(SPREADS, p) for p in people], (-1, HORIZON_STEPS, 5))
    forecasts = Forecasts(
        ids=tuple(person.id for person in people),
        histories=[unpack(HISTORY_FIELDS, person) @ axes[:, :2] for person in people],
        futures=futures[..., :2],
        covariances=terms @ ground.spreads.T,
        member=message.member,
        training_rounds=message.training_rounds,
        unseen=np.array([person.unseen for person in people]),
        several=_to_modes(people, ground),
    )
    return forecasts, replace(ground, level=float(futures[0, 0, 2]) if people else 0.0)


def _lifted(paths: np.ndarray, covariances: np.ndarray, ground: Ground) -> np.ndarray:
    """The FUTURE_FIELDS and the SPREADS of each point."""
    points, terms = paths.reshape(-1, 2), covariances.reshape(-1, 3)
    fields = np.empty((len(FUTURE_FIELDS + SPREADS), len(points)), np.float32)  # as they are sent
    fields[:3], fields[3:] = ground.lift(points).T, ground.spreads.T.astype(terms.dtype) @ terms.T
    return fields.T


def _to_modes(people: Sequence[Any], ground: Ground) -> Modes | None:
    """None if another publisher has left them out."""
    counts = [len(person.mode_probabilities) for person in people]
    if not (counts and all(counts)):
        return None
    odds = np.zeros((len(people), max(counts)))
    values = np.zeros((*odds.shape, HORIZON_STEPS, len(MODE_FIELDS)))
    for row, (person, count) in enumerate(zip(people, counts, strict=True)):
        odds[row, :count] = person.mode_probabilities
        values[row, :count] = unpack(MODE_FIELDS, person).reshape(count, HORIZON_STEPS, -1)
    return Modes(odds, values[..., :3] @ ground.axes[:, :2], values[..., 3:] @ ground.spreads.T)
