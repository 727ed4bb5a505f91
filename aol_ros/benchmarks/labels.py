"""Scores the pedestrian labels against what people really did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aol_ros.action.pedestrians.classes import CLASSES, MOVING
from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.action.types import UNDECIDED
from aol_ros.geometry.lens import CameraCalibration
from aol_ros.people.people import DOWN_SHARE
from aol_ros.pipeline import Input, Labelled, Pipeline
from aol_ros.recordings.behaviours import Behaviour
from aol_ros.simulation.encounters import Encounter

STILL, GOING, MOVES = 0.15, 0.5, 0.8  # m/s, over the surrounding second
RESTING = 0.25  # someone who sets off must be slower than this at first
UNSCORED_FRAMES = 15  # at the start of each of JAAD's tracks
SAYS_MOVING = [CLASSES[index] for index in MOVING]
ALERTS = ("starting", "walking", "running")
FALL_LIMIT_S = 1.0

Key = tuple[int, str]  # frame and id
Labels = Mapping[Key, str]


class Agreement(NamedTuple):
    """On whether people move."""

    labelled: float
    right: float  # of those that are labelled
    balanced: float  # the mean of that for those who move and those who do not

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, bool]]) -> "Agreement":
        """From each label, and whether the person truly moves."""
        labels, moves = map(np.array, zip(*pairs, strict=True))
        decided = labels != UNDECIDED
        right, moves = (np.isin(labels, SAYS_MOVING) == moves)[decided], moves[decided]
        if not len(right):
            return cls(0, np.nan, np.nan)
        halves = [right[moves == truth].mean() for truth in np.unique(moves)]
        return cls(decided.mean(), right.mean(), float(np.mean(halves)))


def label_all(recording: Iterable[Input]) -> dict[Key, str]:
    return {
        (people.number, each.id): each.label or UNDECIDED
        for people, labels in Pipeline(labeller=PedestrianLabeller()).run(recording, Labelled)
        for each in labels
    }


def without_lens(recording: Iterable[Input]) -> Iterator[Input]:
    """So that nothing gives metres."""
    return (
        replace(new, lens=None) if isinstance(new, CameraCalibration) else new for new in recording
    )


def against_behaviours(
    labels: Labels, behaviours: Mapping[str, Behaviour]
) -> Iterator[tuple[str, bool]]:
    for name, (frames, walking, _) in behaviours.items():
        for frame, walks in zip(frames[UNSCORED_FRAMES:], walking[UNSCORED_FRAMES:], strict=True):
            if walks >= 0:
                yield labels.get((frame, name), UNDECIDED), bool(walks)


class SpeedProtocol:
    """The truth is each person's speed over the second about each frame."""

    def __init__(self, places: Mapping[Key, Iterable[float]], fps: float) -> None:
        self._fps, half = fps, round(fps / 2)
        self._speeds: dict[str, dict[int, float]] = defaultdict(dict)
        for frame, name in sorted(places):
            if (frame - half, name) in places and (frame + half, name) in places:
                before, after = (np.array(places[frame + k, name]) for k in (-half, half))
                self._speeds[name][frame] = float(np.hypot(*(after - before))) * fps / (2 * half)

    def pairs(self, labels: Labels, still: float = STILL) -> Iterator[tuple[str, bool]]:
        for name, speeds in self._speeds.items():
            for frame, speed in speeds.items():
                if not still <= speed <= MOVES:
                    yield labels.get((frame, name), UNDECIDED), speed > MOVES

    def lead(self, labels: Labels, starters: Iterable[str]) -> float:
        """The median time by which an alert comes, and stays, before a person is going."""
        leads = []
        for name in starters:
            frames, speeds = (
                np.array(list(x)) for x in (self._speeds[name], self._speeds[name].values())
            )
            if len(speeds) and speeds[0] < RESTING and speeds.max() > MOVES:
                going = frames[speeds > GOING][0]
                watched = frames[frames <= going + self._fps]
                quiet = [frame for frame in watched if labels.get((frame, name)) not in ALERTS]
                leads.append((going - max(quiet, default=frames[0] - 1) - 1) / self._fps)
        return float(np.median(leads)) if leads else np.nan

    def false_starts(self, labels: Labels, waiting: Iterable[str]) -> float:
        keys = [(frame, name) for name in waiting for frame in self._speeds[name]]
        return float(np.mean([labels.get(key) in ALERTS for key in keys]))


class Fall(NamedTuple):
    in_view: bool  # the detector still finds them once they are on the ground
    delay: float  # seconds from then to `down`; infinite if it never comes
    down_share: float  # of the frames with a label


def watch_encounter(scene: Encounter, calibrated: bool) -> Fall:
    """A fall ends when the head is as low as `down` means, and `delay` counts from there."""
    pipeline, walker = Pipeline(labeller=PedestrianLabeller()), scene.walkers[0]
    rows = []
    for time, inputs, detected in scene.moments():
        *_, (_, labels) = pipeline.run(inputs if calibrated else without_lens(inputs), Labelled)
        fallen = walker.lowered(time) * np.cos(walker.tilt(time)) < DOWN_SHARE
        rows.append((time, fallen, bool(detected), any(each.label == "down" for each in labels)))
    times, fallen, seen, down = map(np.array, zip(*rows, strict=True))
    since = times[fallen].min(initial=times[-1])
    in_view = seen[np.abs(times - since) <= FALL_LIMIT_S].all()
    return Fall(
        in_view, times[down].min(initial=np.inf) - since, down[seen].sum() / max(1, seen.sum())
    )
