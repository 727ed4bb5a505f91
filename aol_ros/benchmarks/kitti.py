"""Scores positions and forecasts in metres against KITTI's 3D labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.benchmarks.tracking import match
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import FPS, KittiLabels
from aol_ros.trajectory.forecasts import CHI2_90, Forecasts, squared_radii
from aol_ros.trajectory.ground.windows import STEP_S

FARTHEST_M = 30.0
AHEAD_S = 2.0
BEHIND_FRAMES, AHEAD_FRAMES = 10, round(AHEAD_S * FPS)
LINE_SPANS = (1, 3, 5, 10, 15, 20, 30)  # frames; a younger track gives what it has

Key = tuple[int, str]  # frame and id


@dataclass(frozen=True)
class KittiErrors:
    """Mean distances in metres, 2 s ahead."""

    from_label: float
    from_estimate: float  # where the person was later estimated to be, if they still were


class KittiProtocol:
    def __init__(
        self,
        labels: KittiLabels,
        drive: KittiDrive,
        frames: Sequence[Frame],
        located: Sequence[People],
    ) -> None:
        """`located` are the people of each of `frames`. Only measured positions are scored."""
        places = label_places(labels, drive)
        estimates: dict[Key, np.ndarray] = {}
        for people in located:
            seen = people.measurements
            keys = [(people.number, name) for name in seen.ids]
            estimates.update(zip(keys, people.placement.move(seen.points), strict=True))
        self._pasts: dict[Key, np.ndarray] = {}
        errors, outcomes = [], []
        for frame in frames:
            number = frame.number
            sensor = (drive.poses[number - 1] @ drive.mount)[:2, 3]
            rows = labels.rows[labels.rows[:, 0] == number]
            boxes = np.hstack([rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]])
            for label, row in zip(*match(boxes, frame.detections.boxes), strict=True):
                person, name = rows[label, 1], frame.detections.ids[row]
                if (true_range := np.hypot(*(places[number, person] - sensor))) > FARTHEST_M:
                    continue
                errors.append(np.hypot(*(estimates[number, name] - sensor)) / true_range - 1)
                past, later = _past(estimates, number, name), number + AHEAD_FRAMES
                if len(past) > BEHIND_FRAMES and (later, person) in places:
                    self._pasts[number, name] = past
                    outcomes.append(
                        [places[later, person], estimates.get((later, name), [np.nan] * 2)]
                    )
        self.range_errors, self._outcomes = np.abs(errors), np.array(outcomes)

    def __len__(self) -> int:
        return len(self._pasts)

    def best_line(self) -> KittiErrors:
        """With hindsight: standing still, or any span, through its ends or by least squares."""
        pasts = self._pasts.values()
        lines = [[past[-1] for past in pasts]]
        for span in LINE_SPANS:
            lines += [[_extend(past[-span - 1 :], fit) for past in pasts] for fit in (False, True)]
        return KittiErrors(*np.min([self._errors(np.array(line)) for line in lines], axis=0))

    def score(self, answers: Iterable[tuple[People, Forecasts]]) -> tuple[KittiErrors, float]:
        """Also the share of labels in their 90% ellipse. No forecast counts as standing still."""
        step = round(AHEAD_S / STEP_S) - 1
        ends = {key: np.r_[past[-1], 1e-6, 0, 1e-6] for key, past in self._pasts.items()}
        for frame, forecasts in answers:
            for row, name in enumerate(forecasts.ids):
                if (key := (frame.number, name)) in ends:
                    ends[key] = np.r_[
                        forecasts.futures[row, step], forecasts.covariances[row, step]
                    ]
        places, covariances = np.split(np.array(list(ends.values())), [2], axis=1)
        inside = squared_radii(places - self._outcomes[:, 0], covariances) <= CHI2_90
        return KittiErrors(*self._errors(places)), float(inside.mean())

    def _errors(self, places: np.ndarray) -> np.ndarray:
        return np.nanmean(np.linalg.norm(places[:, None] - self._outcomes, axis=-1), axis=0)


def label_places(labels: KittiLabels, drive: KittiDrive) -> dict[tuple[float, float], np.ndarray]:
    """In the fixed frame, by frame and id."""
    reference = drive.mount @ drive.reference_to_camera
    return {
        (frame, person): (drive.poses[int(frame) - 1] @ reference @ (*feet, 1))[:2]
        for (frame, person, *_), feet in zip(labels.rows, labels.feet, strict=True)
    }


def _past(estimates: dict[Key, np.ndarray], number: int, name: str) -> np.ndarray:
    first = number
    while number - first < LINE_SPANS[-1] and (first - 1, name) in estimates:
        first -= 1
    return np.array([estimates[each, name] for each in range(first, number + 1)])


def _extend(points: np.ndarray, fit: bool) -> np.ndarray:
    if not fit:
        return points[-1] + (points[-1] - points[0]) * AHEAD_FRAMES / (len(points) - 1)
    frames = np.arange(len(points)) - (len(points) - 1) / 2
    return points.mean(axis=0) + frames @ points / (frames @ frames) * (frames[-1] + AHEAD_FRAMES)
