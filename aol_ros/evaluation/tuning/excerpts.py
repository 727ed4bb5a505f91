"""Which frames of the recordings are trained on, and which are held out."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.tracks import LONGEST_GAP_S

# Time and memory are bounded by a load: a frame counts as 1, and so do this many people in it.
PEOPLE_PER_LOAD = 10
MOST_LOAD, MOST_HELD_OUT_LOAD = 30_000, 5000  # of all the recordings together
STRETCH_S = 20.0  # what is kept or skipped as a whole
HELD_OUT_SHARE = 1 / 3
# From so many recordings on, whole ones are held out if they make up a share within these limits.
SEVERAL, WHOLE_SHARES = 3, (0.15, 0.5)
GAP_S = 0.5

Tracked = Frame | Positions


class Excerpt(NamedTuple):
    name: str  # of its recording
    frames: list[Tracked]
    skipped: int = 0  # frames with people in them, which did not fit the load

    @property
    def sightings(self) -> np.ndarray:
        return np.array([_people_in(frame) for frame in self.frames], dtype=int)

    @property
    def scores(self) -> np.ndarray:
        return np.concatenate([np.empty(0), *map(_scores_in, self.frames)])


Split = tuple[list[Excerpt], list[Excerpt]]  # to train on, and to hold out


def excerpt_of(name: str, frames: Iterable[Tracked], most_load: float) -> Excerpt:
    """All of a short recording, or evenly spaced stretches of a long one. It is read once."""
    stretches: list[list[Tracked]] = []
    loads: list[float] = []
    index, stride, start, seen_at, occupied = -1, 1, -inf, -inf, 0
    for frame in frames:
        if people := _people_in(frame):
            seen_at, occupied = frame.time, occupied + 1
        elif frame.time - seen_at > 2 * LONGEST_GAP_S:  # every track has ended
            continue
        if frame.time - start >= STRETCH_S:
            if sum(loads) > most_load:
                stretches, loads, stride = stretches[::2], loads[::2], 2 * stride
            index, start = index + 1, frame.time
            if index % stride == 0:
                stretches.append([])
                loads.append(0)
        if index % stride == 0:
            stretches[-1].append(frame)
            loads[-1] += 1 + people / PEOPLE_PER_LOAD
    kept = [frame for stretch in stretches for frame in stretch]
    return Excerpt(name, kept, occupied - sum(_people_in(frame) > 0 for frame in kept))


def split(excerpts: Sequence[Excerpt]) -> Split:
    """Holds out the last recordings, or else the end of each.

    Tracks begin anew in each, so no window or outcome reaches from one into another.
    """
    sizes = np.array([each.sightings.sum() for each in excerpts])
    shares = sizes[::-1].cumsum()[::-1] / max(1, sizes.sum())  # of each one and those after it
    first = int(np.abs(shares - HELD_OUT_SHARE).argmin())
    if len(excerpts) >= SEVERAL and WHOLE_SHARES[0] <= shares[first] <= WHOLE_SHARES[1]:
        trained, held = list(excerpts[:first]), list(excerpts[first:])
    else:
        trained, held = _cut(excerpts, 1 - HELD_OUT_SHARE)
    return trained, _thinned(held)


def other_splits(trained: list[Excerpt], held: list[Excerpt]) -> list[Split]:
    """The folds of a cross-validation: each half of what was trained on is held out in turn."""
    early, late = _cut(trained, 1 / 2)
    return [(late + held, _thinned(early)), (early + held, _thinned(late))]


def _cut(excerpts: Sequence[Excerpt], share: float) -> Split:
    """By the sightings and not by the time, for people may pass in only a part of it."""
    early, late = [], []
    for excerpt in excerpts:
        name, frames, counts = excerpt.name, excerpt.frames, excerpt.sightings.cumsum()
        if frames:
            end = frames[counts.searchsorted(share * counts[-1])].time
            early.append(Excerpt(name, [frame for frame in frames if frame.time <= end - GAP_S]))
            late.append(Excerpt(name, [frame for frame in frames if frame.time >= end]))
    return early, late


def _thinned(held: Sequence[Excerpt]) -> list[Excerpt]:
    return [excerpt_of(each.name, each.frames, MOST_HELD_OUT_LOAD / len(held)) for each in held]


def _people_in(frame: Tracked) -> int:
    return len(_scores_in(frame))


def _scores_in(frame: Tracked) -> np.ndarray:
    return frame.detections.scores if isinstance(frame, Frame) else frame.scores
