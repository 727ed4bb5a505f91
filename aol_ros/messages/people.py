"""Tracked people as ROS messages, and back."""

import numpy as np

from aol_ros.action.pedestrians.cues import Cues
from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.messages.cdr.reading import ColumnReader, FieldColumns
from aol_ros.messages.cdr.writing import header_fields, stamp_fields
from aol_ros.messages.predictions import writer_of
from aol_ros.messages.types import PEOPLE, typestore
from aol_ros.people.detections import Detections
from aol_ros.people.people import People, Posture
from aol_ros.trajectory.forecasts import TERMS

BOX_FIELDS = ("box_x", "box_y", "box_width", "box_height")
CUE_FIELDS = ("unseen", *BOX_FIELDS, "travel_x", "travel_y", "jitter_x", "jitter_y", "head_level")
FIELDS = (*CUE_FIELDS, "x", "y", "z", "vx", "vy", "vz", *SPREADS, "height")


def write_people(people: People) -> bytes:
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
    each = dict(zip(FIELDS, values.T.astype(np.float32).tolist(), strict=True))
    each |= {"id": people.ids, "serial": people.rows["serial"].tolist()}
    each |= {"in_image": people.in_image.tolist(), "posture": people.postures.tolist()}
    width, height = people.image_size or (0, 0)
    return writer_of(PEOPLE)(
        header_fields(people.stamp_ns, ground.frame)
        | stamp_fields("image_stamp", people.image_stamp_ns)
        | {"optical": ground.optical, "image_width": width, "image_height": height}
        | {"has_odometry": people.has_odometry, "faces_ahead": people.faces_ahead}
        | {f"people.{name}": column for name, column in each.items()}
    )


def people_reader() -> ColumnReader:
    """Its columns are what the functions below take."""
    each = ("id", "serial", "in_image", "posture", "height", *CUE_FIELDS)
    facts = ("image_stamp.sec", "image_stamp.nanosec", "image_width", "image_height")
    paths = (*facts, "has_odometry", "faces_ahead", *(f"people.{name}" for name in each))
    return ColumnReader(typestore("aol_ros"), PEOPLE, paths)


def to_boxes(message: FieldColumns) -> Detections:
    """Those whom the detector found in the latest image, with their serials as `rows`."""
    ids, boxes = tuple(message["people.id"]), message.table("people.", BOX_FIELDS)
    serials = np.array(message["people.serial"], dtype=int)
    everyone = Detections(_image_stamp_ns(message), ids, boxes, np.ones(len(ids)), rows=serials)
    return everyone.select(np.array(message["people.in_image"], dtype=bool))


def to_cues(message: FieldColumns) -> Cues:
    size = ImageSize(*message["image_width"], *message["image_height"])
    values = message.table("people.", ("in_image", *CUE_FIELDS))
    return Cues(
        stamp_ns=stamp_ns(message),
        image_stamp_ns=_image_stamp_ns(message),
        size=size if all(size) else None,
        has_odometry=message["has_odometry"][0],
        faces_ahead=message["faces_ahead"][0],
        ids=tuple(message["people.id"]),
        serials=np.array(message["people.serial"], dtype=int),
        unseen=values[:, 1],
        boxes=np.where(values[:, :1], values[:, 2:6], np.nan),
        travels=values[:, 6:8],
        jitters=values[:, 8:10],
        head_levels=values[:, 10],
    )


def to_statures(message: FieldColumns) -> dict[str, float]:
    """How tall to draw each person whose height is known."""
    shares = {Posture.UPRIGHT: 1, Posture.LOWERED: 0.65, Posture.DOWN: 0.25}
    people = zip(*(message[f"people.{name}"] for name in ("id", "height", "posture")), strict=True)
    return {name: tall * shares[how] for name, tall, how in people if how in shares and tall > 0}


def _image_stamp_ns(message: FieldColumns) -> int:
    return message["image_stamp.sec"][0] * NS_PER_S + message["image_stamp.nanosec"][0]
