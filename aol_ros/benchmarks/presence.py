"""Who of the people near the camera is in the output, given a real detector with real misses.

"Detected" is the output of a predictor that publishes only those whom the latest message shows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from aol_ros.benchmarks.kitti import label_places
from aol_ros.benchmarks.tracking import overlaps
from aol_ros.common.sizes import ImageSize
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import KittiLabels

NEAR_M = 10.0
REACH_M, REACH_SHARE = 1.0, 0.15  # how far from a label an output may be, and more by its range
MIN_OVERLAP = 0.3
OUTPUTS = ("detected", "tracked")


def presence_in_metres(
    people: Iterable[People], labels: KittiLabels, drive: KittiDrive, size: ImageSize
) -> dict[str, Counter[str]]:
    """Nobody outside the image is labelled, so an output there is neither right nor false."""
    places, counts = label_places(labels, drive), {name: Counter[str]() for name in OUTPUTS}
    truths: dict[float, list[np.ndarray]] = defaultdict(list)
    for (number, _), place in places.items():
        truths[number].append(place)
    for each in people:
        camera = drive.poses[each.number - 1] @ drive.mount
        truth, shown = np.reshape(truths[each.number], (-1, 2)), each.positions
        ranges, shown_ranges = (np.hypot(*(points - camera[:2, 3]).T) for points in (truth, shown))
        optical = (shown - camera[:2, 3]) @ camera[:2, :3]
        columns = drive.lens(size).matrix[0] @ optical.T / optical[:, 2]
        in_view = (optical[:, 2] > 0) & (columns > 0) & (columns < size.width)
        costs = np.linalg.norm(truth[:, None] - shown, axis=-1) / (
            REACH_M + REACH_SHARE * ranges[:, None]
        )
        _count(counts, each, costs, ranges <= NEAR_M, (shown_ranges <= NEAR_M) & in_view)
    return counts


def presence_in_pixels(
    people: Iterable[People], labels: Sequence[Frame]
) -> dict[str, Counter[str]]:
    """Without a calibration, the near people are the third of all labels that are tallest."""
    by_number, counts = (
        {f.number: f.detections.boxes for f in labels},
        {name: Counter[str]() for name in OUTPUTS},
    )
    tall = np.quantile(np.vstack(list(by_number.values()))[:, 3], 2 / 3)
    for each in people:
        if (truth := by_number.get(each.number)) is not None:
            costs = (1 - overlaps(truth, each.boxes)) / (1 - MIN_OVERLAP)
            _count(counts, each, costs, truth[:, 3] >= tall, each.boxes[:, 3] >= tall)
    return counts


def _count(
    counts: dict[str, Counter[str]],
    people: People,
    costs: np.ndarray,
    near: np.ndarray,
    shown_near: np.ndarray,
) -> None:
    """`costs` (labels, outputs) are below 1 for a pair that may be the same person."""
    for name, shown in zip(OUTPUTS, (people.unseen == 0, people.unseen >= 0), strict=True):
        own = np.where(costs[:, shown] < 1, costs[:, shown], 100)
        rows, columns = linear_sum_assignment(own)
        paired = own[rows, columns] < 1
        judged = shown_near[shown]
        counts[name].update(
            labels=int(near.sum()),
            missed=int(near.sum() - near[rows[paired]].sum()),
            outputs=int(judged.sum()),
            false=int(judged.sum() - judged[columns[paired]].sum()),
        )
