"""Forecasts in metres as ROS messages, and back."""

from dataclasses import replace
from typing import Any

import numpy as np
from std_msgs.msg import Header

from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.messages.predictions import MessageCache, unpack
from aol_ros.msg import GroundPrediction, GroundPredictionArray
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "z")
HISTORY_FIELDS = ("history_x", "history_y", "history_z")


class GroundPredictionWriter:
    def __init__(self) -> None:
        self._pack = MessageCache(GroundPrediction, FUTURE_FIELDS + SPREADS, HISTORY_FIELDS)

    def __call__(
        self, forecasts: Forecasts, ground: Ground, header: Header
    ) -> GroundPredictionArray:
        covariances = forecasts.covariances @ ground.spreads
        futures = np.concatenate([ground.lift(forecasts.futures), covariances], axis=-1)
        pasts = ground.lift(np.concatenate([np.empty((0, 2)), *forecasts.histories]))
        people = self._pack(forecasts.ids, futures, pasts, [*map(len, forecasts.histories)])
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
    )
    return forecasts, replace(ground, level=float(futures[0, 0, 2]) if people else 0.0)
