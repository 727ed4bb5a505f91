"""Forecasts in metres as ROS messages, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from std_msgs.msg import Header

from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.messages.predictions import MessageCache, pack, unpack
from aol_ros.msg import GroundPrediction, GroundPredictionArray
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "z")
HISTORY_FIELDS = ("history_x", "history_y", "history_z")
MODE_FIELDS = tuple(f"mode_{name}" for name in FUTURE_FIELDS + SPREADS)


class GroundPredictionWriter:
    def __init__(self) -> None:
        self._people = MessageCache(GroundPrediction)

    def __call__(
        self, forecasts: Forecasts, ground: Ground, header: Header
    ) -> GroundPredictionArray:
        people, (odds, paths, covariances) = self._people(forecasts.ids), forecasts.modes
        futures = _lifted(forecasts.futures, forecasts.covariances, ground)
        pack(people, FUTURE_FIELDS + SPREADS, futures, [HORIZON_STEPS] * len(people))
        pasts = ground.lift(np.concatenate([np.empty((0, 2)), *forecasts.histories]))
        pack(people, HISTORY_FIELDS, pasts, map(len, forecasts.histories))
        counts = (kept := odds > 0).sum(axis=1)
        pack(people, ["mode_probabilities"], odds[kept], counts.tolist())
        modes = _lifted(paths[kept], covariances[kept], ground)
        pack(people, MODE_FIELDS, modes, (HORIZON_STEPS * counts).tolist())
        unseen = np.zeros(len(people)) if forecasts.unseen is None else forecasts.unseen
        for person, seconds in zip(people, unseen.tolist(), strict=True):
            person.unseen = seconds
        return GroundPredictionArray(
            header=header,
            optical=ground.optical,
            step=STEP_S,
            predictions=people,
            member=forecasts.member,
            training_rounds=forecasts.training_rounds,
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
    return np.hstack([ground.lift(points), terms @ ground.spreads.astype(terms.dtype)])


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
