"""Reads zed_msgs/ObjectsStamped, from the ZED wrapper's object detection or body tracking."""

from dataclasses import replace

import numpy as np

from aol_ros.messages.cdr.reading import FieldColumns
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections

TRACKED, SEARCHING, TERMINATED = 1, 2, 3  # in state 0 an object is detected, but its id is not set
NO_ID = -1
CORNERS = "bounding_box_2d.corners.kp"
FIELDS = ["label", "label_id", "sublabel", "confidence", "position", "tracking_state"]
FIELDS += ["skeleton_available", CORNERS]


def with_points(objects: FieldColumns, nobody: Detections) -> Detections:
    """In the left camera's body frame: x ahead, y to the left and z up."""
    percents = np.array(objects["confidence"], dtype=float)
    names = objects["skeleton_available"], objects["label"], objects["sublabel"]
    return replace(
        nobody,
        ids=tuple(map(_id, objects["tracking_state"], objects["label_id"])),
        boxes=np.ones((len(percents), 4)),
        scores=np.where(percents >= 0, percents / 100, UNTRUSTED_SCORE),
        classes=tuple(map(_class, *names)),
        points=np.array(objects["position"], dtype=float).reshape(-1, 3),
    ).select(_detected(objects))


def with_boxes(objects: FieldColumns, found: Detections) -> Detections:
    """`found` has their points."""
    detected = _detected(objects)
    pixels = np.array(objects[CORNERS], dtype=float).reshape(-1, 4, 2)[detected]
    low, high = pixels.min(axis=1), pixels.max(axis=1)
    assert found.points is not None
    ahead, left, up = found.points.T
    ahead = np.where(ahead > 0, ahead, np.nan)
    boxes = np.hstack([(low + high) / 2, high - low])
    sights = np.column_stack([boxes[:, 1], -left / ahead, -up / ahead])
    found = replace(found, boxes=boxes, points=None, sights=sights, guesses=int((~detected).sum()))
    # The box of a head would be ranged as a whole person, far away.
    heads = np.array([name.lower().endswith("head") for name in objects["sublabel"]], dtype=bool)
    return found.select(~heads[detected])


def _detected(objects: FieldColumns) -> np.ndarray:
    """In the other states, the ZED only guesses where the object has got to."""
    return ~np.isin(objects["tracking_state"], (SEARCHING, TERMINATED))


def _id(state: int, label_id: int) -> str:
    """Despite its name, `label_id` is the track's."""
    return str(label_id) if state == TRACKED and label_id != NO_ID else ""


def _class(has_skeleton: bool, label: str, sublabel: str) -> str:
    """A skeleton's label is `Body_` and its id. A custom model's may be only a number."""
    return "person" if has_skeleton else label or sublabel
