"""Forecasts and camera motion as ROS messages."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.time import Time
from std_msgs.msg import Header

from aol_ros.msg import CameraMotion, Prediction, PredictionArray
from aol_ros.trajectory.camera_path import CameraStep
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "width", "height")
COVARIANCE_FIELDS = ("var_x", "cov_xy", "var_y")
HISTORY_FIELDS = tuple(f"history_{name}" for name in FUTURE_FIELDS)


def to_header(message: Any) -> Header:
    """rclpy's own, for a message that rosbags decoded."""
    stamp = Stamp(sec=message.header.stamp.sec, nanosec=message.header.stamp.nanosec)
    return Header(stamp=stamp, frame_id=message.header.frame_id)


def to_message(forecasts: Forecasts, header: Header) -> PredictionArray:
    futures = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
    past = np.concatenate([np.empty((0, 4)), *forecasts.histories])
    people = zip(
        forecasts.ids,
        pack(FUTURE_FIELDS + COVARIANCE_FIELDS, futures, [HORIZON_STEPS] * len(futures)),
        pack(HISTORY_FIELDS, past, list(map(len, forecasts.histories))),
        strict=True,
    )
    return PredictionArray(
        header=header,
        step=STEP_S,
        predictions=[Prediction(id=name, **future, **past) for name, future, past in people],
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


def pack(fields: Sequence[str], rows: np.ndarray, lengths: Sequence[int]) -> list[dict[str, Any]]:
    """For each person, their so many rows as an array for each field."""
    columns = list(zip(fields, map(floats, rows.reshape(-1, len(fields)).T), strict=True))
    spans = pairwise(accumulate(lengths, initial=0))
    return [{field: column[start:end] for field, column in columns} for start, end in spans]


def unpack(fields: Sequence[str], person: Any) -> np.ndarray:
    return np.array([getattr(person, field) for field in fields]).T
