"""Which crossings are driven. They depend on seeds and data alone, so all methods get the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np

from aol_ros.benchmarks.navigation.crowds import (
    TICK_S,
    Pedestrians,
    RecordedTracks,
    ReplayedCrowd,
    YieldingCrowd,
)
from aol_ros.benchmarks.navigation.robot import TOP_SPEED
from aol_ros.benchmarks.places import listed_places, read_eth
from aol_ros.common.errors import InputError

# The others in places.csv are fragments of two seconds, which nobody can drive through.
PLACES = ("hotel", "crossroads", "campus", "forum")
SIMULATED = "simulated"
ROUTE_M = 8.0
LOOKING_TICKS, DRIVING_TICKS, RESTING_TICKS = 10, 200, 30  # the robot stands, drives, and is moved
SLOT_TICKS = LOOKING_TICKS + DRIVING_TICKS + RESTING_TICKS
SHIFT_EPISODES = 15
CLEAR_START_M, CLEAR_START_TICKS = 1.5, 20
MEETING_M = 1.0  # driving straight through, the robot would come this close to someone
TUNING_SHARE = 1 / 3  # the first part of each recording is for tuning, and the rest for the test
NOWHERE = 1e6 + 0j


@dataclass(frozen=True)
class Episode:
    place: str
    stretch: str  # episodes that share it replay the same people, along other routes
    seed: int
    crowd: Callable[[], Pedestrians]
    start: complex
    goal: complex


# One robot's episodes in one place. They follow each other in time and never overlap, so a
# forecaster that learns through a shift has never seen the moments that it is asked about.
Shift = list[Episode]


def read_tracks(data: Path) -> dict[str, RecordedTracks]:
    """Real crowds that no shipped weights were trained on."""
    recordings = listed_places(data, PLACES) | {"eth": read_eth(data)}
    return {name: RecordedTracks(recording) for name, recording in recordings.items()}


def plan_shifts(
    places: dict[str, RecordedTracks], episodes: int, tuning: bool = False
) -> list[Shift]:
    """Real and simulated shifts by turns, with as many episodes of each."""
    shifts: list[Shift] = []
    empty = 0
    for number, name in enumerate(cycle(places)):
        if (left := episodes - sum(map(len, shifts))) <= 0:
            break
        seed = 2 * number + tuning
        most = min(SHIFT_EPISODES, (left + 1) // 2)
        real = list(islice(_replayed(name, places[name], seed, tuning), most))
        if (empty := 0 if real else empty + 1) == len(places):
            raise InputError(f"no recording has {SLOT_TICKS * TICK_S:.0f} s with people to meet")
        shifts += [real, list(islice(_simulated(seed), min(len(real), left - len(real))))]
    return [shift for shift in shifts if shift]


def _replayed(name: str, tracks: RecordedTracks, seed: int, tuning: bool) -> Iterator[Episode]:
    rng = np.random.default_rng([seed, 0])
    split = round(tracks.first + TUNING_SHARE * (tracks.last - tracks.first))
    begin, end = (tracks.first, split) if tuning else (split, tracks.last)
    # Each shift begins somewhere else, and leaves time for all its episodes if there is enough.
    begin += int(rng.integers(max(SLOT_TICKS, end - begin - SHIFT_EPISODES * SLOT_TICKS)))
    for first in range(begin, end - SLOT_TICKS + 1, SLOT_TICKS):
        crowd = partial(ReplayedCrowd, tracks.between(first, first + SLOT_TICKS))
        if route := _route(crowd(), rng):
            stretch = f"{name} {first // SLOT_TICKS}"
            yield Episode(name, stretch, int(rng.integers(2**31)), crowd, *route)


def _simulated(square: int) -> Iterator[Episode]:
    rng = np.random.default_rng([square, 1])
    for number in count():
        crowd = partial(YieldingCrowd, square, number)
        if route := _route(crowd(), rng):
            stretch = f"{SIMULATED} {square} {number}"
            yield Episode(SIMULATED, stretch, int(rng.integers(2**31)), crowd, *route)


def _route(crowd: Pedestrians, rng: np.random.Generator) -> tuple[complex, complex] | None:
    """A start and a goal, in any direction through where people walk, if some route meets one."""
    ticks = np.arange(LOOKING_TICKS + round(ROUTE_M / TOP_SPEED / TICK_S))
    places = np.array([crowd.step(NOWHERE, 0).places for _ in ticks])
    if not len(walked := places[~np.isnan(places)]):
        return None
    driven = (ticks - LOOKING_TICKS).clip(min=0)[:, None] * TICK_S * TOP_SPEED
    for _ in range(50):
        way = np.exp(2j * np.pi * rng.random())
        start = rng.choice(walked) - way * ROUTE_M / 2
        gaps = np.nan_to_num(abs(places - start - way * driven), nan=np.inf).min(axis=1)
        if gaps[:CLEAR_START_TICKS].min() > CLEAR_START_M and gaps.min() < MEETING_M:
            return complex(start), complex(start + way * ROUTE_M)
    return None
