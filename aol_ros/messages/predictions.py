"""Forecasts and camera motion as ROS messages."""

from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.time import Time
from std_msgs.msg import Header

from aol_ros.geometry.camera_path import CameraStep
from aol_ros.messages.cdr.writing import ColumnWriter, header_fields, packed
from aol_ros.messages.types import PREDICTIONS, typestore
from aol_ros.msg import CameraMotion
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "width", "height")
COVARIANCE_FIELDS = ("var_x", "cov_xy", "var_y")
HISTORY_FIELDS = tuple(f"history_{name}" for name in FUTURE_FIELDS)


def to_header(message: Any) -> Header:
    """rclpy's own, for a message that rosbags decoded."""
    stamp = Stamp(sec=message.header.stamp.sec, nanosec=message.header.stamp.nanosec)
    return Header(stamp=stamp, frame_id=message.header.frame_id)


@cache
def writer_of(kind: str) -> ColumnWriter:
    return ColumnWriter(typestore("aol_ros"), kind)


def forecast_fields(forecasts: Forecasts, step: float) -> dict[str, Any]:
    """Those that forecasts in pixels and in metres share."""
    facts = {"member": forecasts.member, "training_rounds": forecasts.training_rounds}
    return facts | {"step": step, "predictions.id": forecasts.ids}


def write_predictions(forecasts: Forecasts, stamp_ns: int, frame_id: str) -> bytes:
    futures = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
    pasts = np.concatenate([np.empty((0, 4)), *forecasts.histories])
    steps = [HORIZON_STEPS] * len(forecasts.ids)
    return writer_of(PREDICTIONS)(
        header_fields(stamp_ns, frame_id)
        | forecast_fields(forecasts, STEP_S)
        | packed("predictions.", FUTURE_FIELDS + COVARIANCE_FIELDS, futures, steps)
        | packed("predictions.", HISTORY_FIELDS, pasts, map(len, forecasts.histories))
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
