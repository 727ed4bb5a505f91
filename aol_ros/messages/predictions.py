"""Forecasts and camera motion as ROS messages."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.time import Time
from std_msgs.msg import Header

from aol_ros.geometry.camera_path import CameraStep
from aol_ros.msg import CameraMotion, Prediction, PredictionArray
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "width", "height")
COVARIANCE_FIELDS = ("var_x", "cov_xy", "var_y")
HISTORY_FIELDS = tuple(f"history_{name}" for name in FUTURE_FIELDS)


def to_header(message: Any) -> Header:
    """rclpy's own, for a message that rosbags decoded."""
    stamp = Stamp(sec=message.header.stamp.sec, nanosec=message.header.stamp.nanosec)
    return Header(stamp=stamp, frame_id=message.header.frame_id)


class MessageCache:
    """Fills the messages of single people, and uses them again: making them takes far longer."""

    def __init__(
        self, kind: type, future_fields: Sequence[str], past_fields: Sequence[str]
    ) -> None:
        self._kind, self._fields = kind, (future_fields, past_fields)
        self._people: list[Any] = []

    def __call__(
        self, ids: Sequence[str], futures: np.ndarray, pasts: np.ndarray, lengths: Sequence[int]
    ) -> list[Any]:
        """From futures (n, horizon, fields) and each one's so many past rows; until next time."""
        self._people += [self._kind() for _ in range(len(ids) - len(self._people))]
        people = self._people[: len(ids)]
        for person, name in zip(people, ids, strict=True):
            person.id = name
        counts = [futures.shape[1]] * len(ids), lengths
        for fields, rows, count in zip(self._fields, (futures, pasts), counts, strict=True):
            spans = list(starmap(slice, pairwise(accumulate(count, initial=0))))
            for field, column in zip(
                fields, map(floats, rows.reshape(-1, len(fields)).T), strict=True
            ):
                for person, span in zip(people, spans, strict=True):
                    setattr(person, field, column[span])
        return people


class PredictionWriter:
    def __init__(self) -> None:
        self._pack = MessageCache(Prediction, FUTURE_FIELDS + COVARIANCE_FIELDS, HISTORY_FIELDS)

    def __call__(self, forecasts: Forecasts, header: Header) -> PredictionArray:
        futures = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
        pasts = np.concatenate([np.empty((0, 4)), *forecasts.histories])
        return PredictionArray(
            header=header,
            step=STEP_S,
            predictions=self._pack(forecasts.ids, futures, pasts, [*map(len, forecasts.histories)]),
            member=forecasts.member,
            training_rounds=forecasts.training_rounds,
        )


def to_forecasts(message: Any) -> Forecasts:
    people = message.predictions
    futures = [unpack(FUTURE_FIELDS, person) for person in people]
    covariances = [unpack(COVARIANCE_FIELDS, person) for person in people]
    return Forecasts(
        ids=tuple(person.id for person in people),
        histories=[unpack(HISTORY_FIELDS, person) for person in people],
        futures=np.reshape(futures, (-1, HORIZON_STEPS, 4)),
        covariances=np.reshape(covariances, (-1, HORIZON_STEPS, 3)),
        member=message.member,
        training_rounds=message.training_rounds,
    )


def to_motion_message(step: CameraStep, header: Header) -> CameraMotion:
    start, (width, height) = Time(nanoseconds=step.start_ns).to_msg(), step.size
    return CameraMotion(
        header=header, start=start, width=width, height=height, affine=step.affine.ravel()
    )


def floats(values: np.ndarray) -> "array[float]":
    """For a float32[] field: rosidl checks every element of any other kind of sequence."""
    return array("f", values.astype(np.float32).tobytes())


def unpack(fields: Sequence[str], person: Any) -> np.ndarray:
    return np.array([getattr(person, field) for field in fields]).T
