"""JAAD's crossing benchmark (Kotseruba, Rasouli and Tsotsos, 2021)."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.action.pedestrians.model import PedestrianModel
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input, Labelled, Pipeline
from aol_ros.recordings.behaviours import Behaviour
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.tables import read_table

OBSERVED = 16  # frames
TIMES_TO_EVENT = np.arange(60, 29, -3)  # frames; the protocol's overlap of 0.8 gives this stride
# Published models weight the classes equally and decide at 0.5. A calibrated probability has its
# counterpart at about the share of the training windows that are crossings.
THRESHOLD = 0.2


class CrossingWindow(NamedTuple):
    end: int  # its last frame
    id: str
    crosses: bool
    behavioural: bool


class CrossingScore(NamedTuple):
    accuracy: float
    auc: float  # the protocol's, of the rounded predictions
    f1: float
    roc_area: float

    @classmethod
    def of(cls, truth: np.ndarray, odds: np.ndarray, threshold: float) -> "CrossingScore":
        said = odds > threshold
        f1 = 2 * (said & truth).sum() / (said.sum() + truth.sum())
        return cls(np.mean(said == truth), roc_area(truth, said), f1, roc_area(truth, odds))


def roc_area(truth: np.ndarray, scores: np.ndarray) -> float:
    return float((rankdata(scores)[truth].mean() - (truth.sum() + 1) / 2) / (~truth).sum())


def read_tracks(data: Path) -> list[dict[str, str]]:
    """Of single people."""
    with read_table(data / "jaad" / "tracks.csv", "video", "id", "label") as rows:
        return [row for row in rows if row["label"] != "people"]


def windows_of(
    tracks: Sequence[Mapping[str, str]], behaviours: Mapping[str, Behaviour]
) -> Iterator[CrossingWindow]:
    """Of one video. The event is the crossing point, or else the track's third last frame."""
    for track in tracks:
        frames, point = behaviours[track["id"]].frames, int(track.get("crossing_point") or -1)
        event = np.searchsorted(frames, point + 1) if point >= 0 else len(frames) - 3
        if event + 1 >= OBSERVED + TIMES_TO_EVENT.max():
            facts = track["id"], track.get("crossing") == "1", track["label"] == "pedestrian"
            yield from (
                CrossingWindow(end, *facts) for end in frames[event - TIMES_TO_EVENT].tolist()
            )


def live_odds(recording: Sequence[Input], model: PedestrianModel) -> dict[tuple[int, str], float]:
    """By frame and id, as the nodes would publish them."""
    answers = Pipeline(labeller=PedestrianLabeller(model)).run(recording, Labelled)
    return {
        (people.number, each.id): each.crossing for people, labels in answers for each in labels
    }


def window_odds(
    video: Stream, windows: Sequence[CrossingWindow], model: PedestrianModel
) -> list[float]:
    """Each from a new pipeline that is given only the window's frames."""
    calibration, *frames = video.open()
    odds: dict[tuple[int, str], float] = {}
    for end in {window.end for window in windows}:
        shown = (f for f in frames if isinstance(f, Detections) and 0 <= end - f.number < OBSERVED)
        found = live_odds([calibration, *shown], model)
        odds |= {key: value for key, value in found.items() if key[0] == end}
    return [odds.get((window.end, window.id), np.nan) for window in windows]
