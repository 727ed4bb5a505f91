"""Forecasts and camera motion as ROS messages."""

from array import array
from collections import deque
from collections.abc import Iterable, Sequence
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
    """Hands out the messages of single people again and again: making them takes far longer."""

    def __init__(self, kind: type) -> None:
        self._kind = kind
        self._people: list[Any] = []

    def __call__(self, ids: Sequence[str]) -> list[Any]:
        """They are valid until the next call."""
        self._people += [self._kind() for _ in range(len(ids) - len(self._people))]
        for person, name in zip(self._people, ids, strict=False):
            person.id = name
        return self._people[: len(ids)]


def pack(people: list[Any], fields: Sequence[str], rows: np.ndarray, counts: Iterable[int]) -> None:
    """Give each person so many of the rows (..., fields)."""
    if not people:
        return
    spans = list(starmap(slice, pairwise(accumulate(counts, initial=0))))
    for field, column in zip(fields, map(floats, rows.reshape(-1, len(fields)).T), strict=True):
        # A loop in C, with the field's setter looked up once: this is on the way to every answer.
        setter = getattr(type(people[0]), field).fset
        deque(map(setter, people, map(column.__getitem__, spans)), maxlen=0)


class PredictionWriter:
    def __init__(self) -> None:
        self._people = MessageCache(Prediction)

    def __call__(self, forecasts: Forecasts, header: Header) -> PredictionArray:
        futures = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
        pasts = np.concatenate([np.empty((0, 4)), *forecasts.histories])
        people = self._people(forecasts.ids)
        pack(people, FUTURE_FIELDS + COVARIANCE_FIELDS, futures, [HORIZON_STEPS] * len(people))
        pack(people, HISTORY_FIELDS, pasts, map(len, forecasts.histories))
        return PredictionArray(
            header=header,
            step=STEP_S,
            predictions=people,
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
