"""Tracked people as ROS messages, and back."""

from operator import attrgetter
from typing import Any

import numpy as np
from rclpy.time import Time
from std_msgs.msg import Header

from aol_ros.action.pedestrians.cues import Cues
from aol_ros.common.clock import nanoseconds, stamp_ns
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.msg import Person, PersonArray
from aol_ros.people.detections import Detections
from aol_ros.people.people import People, Posture
from aol_ros.trajectory.forecasts import TERMS

BOX_FIELDS = ("box_x", "box_y", "box_width", "box_height")
CUE_FIELDS = ("unseen", *BOX_FIELDS, "travel_x", "travel_y", "jitter_x", "jitter_y", "head_level")
FIELDS = (*CUE_FIELDS, "x", "y", "z", "vx", "vy", "vz", *SPREADS, "height")


def header_of(people: People) -> Header:
    frame = people.ground.frame if people.ground else ""
    return Header(stamp=Time(nanoseconds=people.stamp_ns).to_msg(), frame_id=frame)


class PeopleWriter:
    """It uses each person's message again, for making one takes far longer than filling it."""

    def __init__(self) -> None:
        self._messages: list[Person] = []

    def __call__(self, people: People) -> PersonArray:
        ground = people.ground or Ground()
        values = np.column_stack(
            [
                people.unseen,
                people.boxes,
                people.travels,
                people.jitters,
                people.head_levels,
                ground.lift(people.positions),
                people.velocities @ ground.axes[:, :2].T,
                people.covariances[(..., *TERMS)] @ ground.spreads,
                people.heights,
            ]
        )
        self._messages += [Person() for _ in range(len(values) - len(self._messages))]
        labels = (
            each.tolist() for each in (people.rows["serial"], people.in_image, people.postures)
        )
        for message, name, row, *more in zip(
            self._messages, people.ids, values.tolist(), *labels, strict=False
        ):
            message.id, (message.serial, message.in_image, message.posture) = name, more
            for field, value in zip(FIELDS, row, strict=True):
                setattr(message, field, value)
        width, height = people.image_size or (0, 0)
        return PersonArray(
            header=header_of(people),
            optical=ground.optical,
            image_stamp=Time(nanoseconds=people.image_stamp_ns).to_msg(),
            image_width=width,
            image_height=height,
            has_odometry=people.has_odometry,
            faces_ahead=people.faces_ahead,
            people=self._messages[: len(values)],
        )


def to_boxes(message: Any) -> Detections:
    """Those whom the detector found in the latest image, with their serials as `rows`."""
    found = [person for person in message.people if person.in_image]
    boxes = np.reshape(
        [[getattr(person, field) for field in BOX_FIELDS] for person in found], (-1, 4)
    )
    ids, serials = tuple(p.id for p in found), np.array([p.serial for p in found], dtype=int)
    return Detections(nanoseconds(message.image_stamp), ids, boxes, np.ones(len(ids)), rows=serials)


def to_cues(message: Any) -> Cues:
    people, size = message.people, ImageSize(message.image_width, message.image_height)
    values = np.reshape(list(map(attrgetter("in_image", *CUE_FIELDS), people)), (-1, 11))
    in_image, unseen, boxes, travels, jitters, levels = np.hsplit(values, [1, 2, 6, 8, 10])
    return Cues(
        stamp_ns=stamp_ns(message),
        image_stamp_ns=nanoseconds(message.image_stamp),
        size=size if all(size) else None,
        has_odometry=message.has_odometry,
        faces_ahead=message.faces_ahead,
        ids=tuple(person.id for person in people),
        serials=np.array([person.serial for person in people], dtype=int),
        unseen=unseen[:, 0],
        boxes=np.where(in_image, boxes, np.nan),
        travels=travels,
        jitters=jitters,
        head_levels=levels[:, 0],
    )


def to_statures(message: Any) -> dict[str, float]:
    """How tall to draw each person whose height is known."""
    shares = {Posture.UPRIGHT: 1, Posture.LOWERED: 0.65, Posture.DOWN: 0.25}
    return {p.id: p.height * shares[p.posture] for p in message.people if p.posture in shares}
