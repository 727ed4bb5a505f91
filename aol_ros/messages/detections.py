"""Reads the messages of detectors: vision_msgs, yolo_msgs, zed_msgs and ultralytics_ros."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np
from rosbags.typesys.store import Typestore

from aol_ros.common.clock import stamp_ns
from aol_ros.messages import zed
from aol_ros.messages.cdr.reading import ColumnReader, FieldColumns
from aol_ros.messages.types import DETECTIONS, DETECTIONS_3D, ULTRALYTICS, YOLO, ZED
from aol_ros.people.detections import Detections
from aol_ros.trajectory.poses import COCO_JOINTS

LARGEST_PERSON_M = 4.0
DEPTHAI_BOX_DEPTH = 0.01
FARTHEST_M = 1000.0  # some sensors send their largest number for a missing depth

CENTRE, SIZE, POSE, CENTRE_3D = (
    [f"{name}.{axis}" for axis in "xyz"]
    for name in (
        *("bbox.center.position", "bbox.size"),
        *("results.pose.pose.position", "bbox3d.center.position"),
    )
)
JOINTS = [f"keypoints.data.{name}" for name in ("id", "point.x", "point.y")]
LABELS = ["id", "header.frame_id", "results", "results.hypothesis.score"]
LABELS += ["results.hypothesis.class_id"]
BOX = [*CENTRE[:2], "bbox.size_x", "bbox.size_y"]
YOLO_FIELDS = ["id", "score", "class_id", "class_name", "bbox3d.frame_id", "keypoints.data"]
# Of each type: the path of its list of detections, and the fields that are read of those.
FIELDS = {
    DETECTIONS: ("detections.", LABELS + BOX),
    ULTRALYTICS: ("detections.detections.", LABELS + BOX),
    DETECTIONS_3D: ("detections.", LABELS + CENTRE + SIZE + POSE),
    YOLO: ("detections.", YOLO_FIELDS + CENTRE[:2] + SIZE[:2] + CENTRE_3D + JOINTS),
    ZED: ("objects.", zed.FIELDS),
}
INNER_FRAME = "detections.header.frame_id"  # of each detection, or of ultralytics_ros's array


def frame_id(message: Any) -> str:
    return message.header.frame_id.lstrip("/")


def decoder_of(store: Typestore, kind: str) -> Callable[[Any], Any]:
    """For the bytes of a live message or a bag's. A detector's become a DetectorMessage."""
    if kind not in FIELDS:
        return partial(store.deserialize_cdr, typename=kind)
    prefix, fields = FIELDS[kind]
    read = ColumnReader(store, kind, [INNER_FRAME, *(prefix + each for each in fields)])
    return lambda data: DetectorMessage(kind, read(data))


class DetectorMessage:
    def __init__(self, kind: str, columns: FieldColumns) -> None:
        self.kind, self.header, prefix = kind, columns.header, FIELDS[kind][0]
        self._each = FieldColumns(
            {path[len(prefix) :]: x for path, x in columns.items() if path.startswith(prefix)}
        )
        # The camera's frame. Some detectors name it only in each detection.
        self.source = frame_id(self) or next(iter(columns.get(INNER_FRAME, ())), "").lstrip("/")

    @property
    def has_positions(self) -> bool:
        """Whether its type always holds them. yolo_msgs has the same type with and without."""
        return self.kind in (ZED, DETECTIONS_3D)

    @property
    def is_depthai_3d(self) -> bool:
        """Its 3D boxes are really boxes in whole pixels, with a token depth."""
        if self.kind != DETECTIONS_3D or not self._each["id"]:
            return False
        width, height, depth = (self._each[path][0] for path in SIZE)
        return depth == DEPTHAI_BOX_DEPTH and width % 1 == height % 1 == 0

    def boxes(self, arrival_ns: int = 0) -> Detections:
        """In pixels."""
        each = self._each
        if self.kind == ZED:
            found = zed.with_boxes(each, self._points)
        elif self.kind == YOLO:
            boxes = each.table("", CENTRE[:2] + SIZE[:2])
            found = replace(self._labelled, boxes=boxes, keypoints=self._keypoints())
        elif self.is_depthai_3d:
            found = replace(self._points, boxes=each.table("", CENTRE[:2] + SIZE[:2]), points=None)
        elif self.kind == DETECTIONS_3D:
            found = self._nobody
        else:
            return replace(self._labelled, boxes=each.table("", BOX), arrival_ns=arrival_ns)
        return replace(found, arrival_ns=arrival_ns)

    def points(self, arrival_ns: int = 0) -> Detections:
        """The positions. A point is NaN where the depth was missing."""
        return replace(self._points, arrival_ns=arrival_ns)

    @property
    def _nobody(self) -> Detections:
        return replace(Detections.none(stamp_ns(self)), frame_id=self.source, source=self.source)

    @cached_property
    def _labelled(self) -> Detections:
        """With ids, scores and classes."""
        each = self._each
        if self.kind == ZED:
            return zed.with_points(each, self._nobody)
        classes: Sequence[str]
        if self.kind == YOLO:
            named = zip(each["class_name"], each["class_id"], strict=True)
            scores, classes = each["score"], [name or str(number) for name, number in named]
        else:
            scores, classes = each["results.hypothesis.score"], each["results.hypothesis.class_id"]
            if any(count != 1 for count in each["results"]):
                guesses, ends = list(zip(scores, classes, strict=True)), accumulate(each["results"])
                spans = zip(ends, each["results"], strict=True)
                best = [max(guesses[end - n : end], default=(np.inf, "")) for end, n in spans]
                scores, classes = zip(*best, strict=True)
        return Detections(
            stamp_ns=stamp_ns(self),
            ids=tuple(each["id"]),
            boxes=np.ones((len(scores), 4)),
            scores=np.array(scores, dtype=float),
            classes=tuple(classes),
            frame_id=self.source,
            source=self.source,
        )

    @cached_property
    def _points(self) -> Detections:
        found, each = self._labelled, self._each
        if self.kind == YOLO:
            frame = next(filter(None, each["bbox3d.frame_id"]), found.frame_id).lstrip("/")
            found = replace(found, points=each.table("", CENTRE_3D), frame_id=frame)
        elif self.kind != ZED:
            found = replace(found, points=self._positions())
        points = found.points
        assert points is not None
        points[~points.any(axis=1) | (np.abs(points) >= FARTHEST_M).any(axis=1)] = np.nan
        if not self.is_depthai_3d:
            return found
        slopes = points[:, :2] / np.where(points[:, 2:] > 0, points[:, 2:], np.nan)
        # From version 3 on, its id is the number of the class.
        ids, sights = ("",) * len(points), np.column_stack([each[CENTRE[1]], slopes])
        return replace(found, ids=ids, sights=sights, y_may_be_up=True)

    def _positions(self) -> np.ndarray:
        """depthai puts pixels in the box and metres in the pose; most others set no pose."""
        each, counts = self._each, np.array(self._each["results"], dtype=int)
        poses = np.zeros((len(counts), 3))
        poses[counts > 0] = each.table("", POSE)[(counts.cumsum() - counts)[counts > 0]]
        in_metres = each.table("", SIZE).max(axis=1, keepdims=True) < LARGEST_PERSON_M
        centres = np.where(in_metres, each.table("", CENTRE), 0)
        return np.where(poses.any(axis=1, keepdims=True), poses, centres)

    def _keypoints(self) -> np.ndarray:
        """yolo_ros numbers the joints from 1, and leaves out the weak ones."""
        counts, joints = self._each["keypoints.data"], self._each.table("", JOINTS)
        rows, numbers = np.arange(len(counts)).repeat(counts), joints[:, 0].astype(int)
        known = (numbers >= 1) & (numbers <= COCO_JOINTS)
        keypoints = np.full((len(counts), COCO_JOINTS, 2), np.nan)
        keypoints[rows[known], numbers[known] - 1] = joints[known, 1:]
        return keypoints
