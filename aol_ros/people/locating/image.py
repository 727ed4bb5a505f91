"""Follows people in the image alone, for a camera that is not calibrated."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people.cameras import Camera
from aol_ros.people.detections import shared_areas
from aol_ros.people.frames import Frame
from aol_ros.people.framing import cropped_off
from aol_ros.people.table import PersonTable, expected_boxes

GATE = 0.45  # box heights
LEAVING_WIDTHS = 0.55  # a box whose centre is this close to the image's side is on its way out
# How fast a miss counts, for two shares of the expected box that another person's box covers.
MISS_RATES = (0.3, 0.8), (2.5, 0.4)


def follow_in_image(table: PersonTable, frame: Frame, rows: np.ndarray, camera: Camera) -> None:
    """`rows` are the people of the frame's boxes."""
    elapsed, camera.ranged_at = frame.time - camera.ranged_at, frame.time
    unseen = (table.rows["camera"] == camera.number) & ~table.located
    unseen[rows] = False
    if not len(old := unseen.nonzero()[0]):
        return
    expected = expected_boxes(table.rows, camera.heard_at)[old]
    table.miss(old, np.interp(_covered(expected, frame.detections.boxes), *MISS_RATES), elapsed)
    margins = np.minimum(expected[:, 0], frame.size.width - expected[:, 0])
    margins -= cropped_off(camera.tracker.settings, frame.size)[0]
    table.rows["missed"][old[margins < LEAVING_WIDTHS * expected[:, 2]]] = np.inf

    # A box with a new id may be of someone who was missed.
    if len(new := rows[table.rows["sightings"][rows] == 1]):
        boxes = table.rows["box"][new, None]
        apart = norms(boxes[..., :2] - expected[:, :2]) / expected[:, 3]
        costs = np.hypot(apart, np.log(boxes[..., 3] / expected[:, 3])) / GATE
        found, known = linear_sum_assignment(np.minimum(costs, 1))
        paired = costs[found, known] < 1
        table.merge(new[found[paired]], old[known[paired]])


def _covered(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The largest share of each box that one of the others covers."""
    return shared_areas(boxes, others).max(axis=1, initial=0) / (boxes[:, 2] * boxes[:, 3])
