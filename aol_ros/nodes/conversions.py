"""Forecasts and camera motion as ROS messages."""

from array import array

import numpy as np
from rclpy.time import Time
from std_msgs.msg import Header

from aol_ros.msg import CameraMotion, Prediction, PredictionArray
from aol_ros.trajectory.camera_path import CameraStep
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import HORIZON_STEPS, STEP_S

FUTURE_FIELDS = ("x", "y", "width", "height")
COVARIANCE_FIELDS = ("var_x", "cov_xy", "var_y")
HISTORY_FIELDS = tuple(f"history_{name}" for name in FUTURE_FIELDS)


def to_message(forecasts: Forecasts, header: Header) -> PredictionArray:
    people = zip(
        forecasts.ids, forecasts.histories, forecasts.futures, forecasts.covariances, strict=True
    )
    return PredictionArray(
        header=header,
        step=STEP_S,
        predictions=[
            Prediction(
                id=name,
                **_pack(FUTURE_FIELDS, future),
                **_pack(HISTORY_FIELDS, history),
                **_pack(COVARIANCE_FIELDS, covariances),
            )
            for name, history, future, covariances in people
        ],
        member=forecasts.member,
        training_rounds=forecasts.training_rounds,
    )


def to_forecasts(message: PredictionArray) -> Forecasts:
    people = message.predictions
    futures = [_unpack(FUTURE_FIELDS, person) for person in people]
    covariances = [_unpack(COVARIANCE_FIELDS, person) for person in people]
    return Forecasts(
        ids=tuple(person.id for person in people),
        histories=[_unpack(HISTORY_FIELDS, person) for person in people],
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


def _pack(fields: tuple[str, ...], boxes: np.ndarray) -> dict[str, "array[float]"]:
    return {field: floats(column) for field, column in zip(fields, boxes.T, strict=True)}


def _unpack(fields: tuple[str, ...], person: Prediction) -> np.ndarray:
    return np.column_stack([getattr(person, field) for field in fields])
