"""Scores forecasts of a tracker's boxes against the labelled people that they overlap."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from aol_ros.evaluation.scoring import SCORED_S, GroundTruth
from aol_ros.people.detections import shared_areas
from aol_ros.people.frames import Frame
from aol_ros.trajectory.forecasts import Forecasts

MIN_OVERLAP = 0.5


def errors_against_labels(
    labels: Sequence[Frame], answers: Iterable[tuple[Frame, Forecasts]]
) -> np.ndarray:
    """For each sample of the labelled tracks, the mean error in pixels; NaN if nobody matched."""
    truth, by_number = GroundTruth(labels), {frame.number: frame for frame in labels}
    paths = np.full_like(truth.future, np.nan)
    for frame, forecasts in answers:
        if not forecasts.ids or frame.number not in by_number:
            continue
        people = by_number[frame.number].detections
        labelled, forecast = match(
            people.boxes, np.array([past[-1] for past in forecasts.histories])
        )
        rows, scored = truth.rows(frame, [people.ids[i] for i in labelled])
        paths[rows] = forecasts.futures[forecast[scored], : len(SCORED_S), :2]
    return truth.distances(paths).mean(axis=1)


def match(these: np.ndarray, those: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the boxes that pair up."""
    shares = overlaps(these, those)
    rows, columns = linear_sum_assignment(shares, maximize=True)
    close = shares[rows, columns] >= MIN_OVERLAP
    return rows[close], columns[close]


def overlaps(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The intersection over union of each two boxes."""
    shared = shared_areas(these, those)
    return shared / (these[:, None, 2:].prod(axis=-1) + those[:, 2:].prod(axis=-1) - shared)
