"""People for the robot to cross: real tracks that ignore it, and simulated people who yield."""

from collections import defaultdict
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from aol_ros.recordings.tracks.position_rows import PositionRecording

TICK_S = 0.1
LONGEST_GAP_S = 1.0  # that is bridged in a real track
APPEARING_M = 2.0  # nobody can avoid a track that begins closer than this, so it is left out
COMFORT_M = 0.9  # between centres: what simulated people try to keep
SIDESTEP = 1.5  # m/s^2, the hardest that they do so


class Walkers(NamedTuple):
    """Everyone in an episode. The place of someone who is not there just now is NaN."""

    places: np.ndarray
    velocities: np.ndarray


class Pedestrians(Protocol):
    def step(self, robot: complex, velocity: complex) -> Walkers:
        """One tick later, with the robot at this place and velocity."""

    def preview(self, robot: complex, velocity: complex, ticks: int) -> np.ndarray:
        """Everyone's places at the next ticks, if the robot keeps its velocity. For oracles."""


class RecordedTracks:
    """A recording's people at every tick."""

    def __init__(self, recording: PositionRecording) -> None:
        rows = defaultdict(list)
        for number, found in sorted(recording.frames.items()):
            for name, x, y in found:
                rows[name].append((number / recording.fps / TICK_S, x, y))
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []
        for track in map(np.array, rows.values()):
            breaks = 1 + np.flatnonzero(np.diff(track[:, 0]) > LONGEST_GAP_S / TICK_S)
            for times, x, y in (run.T for run in np.split(track, breaks)):
                ticks = np.arange(np.ceil(times[0]), times[-1] + 1e-6).astype(int)
                if len(ticks) > 1:
                    self._runs.append((ticks, np.interp(ticks, times, x + 1j * y)))
        self.first = round(min(recording.frames) / recording.fps / TICK_S)
        self.last = round(max(recording.frames) / recording.fps / TICK_S)

    def between(self, first: int, last: int) -> Walkers:
        """Indexed [tick, person]."""
        runs = [run for run in self._runs if run[0][0] < last and run[0][-1] >= first]
        places, velocities = np.full((2, last - first, len(runs)), np.nan, complex)
        for person, (ticks, path) in enumerate(runs):
            inside = (ticks >= first) & (ticks < last)
            places[ticks[inside] - first, person] = path[inside]
            velocities[ticks[inside] - first, person] = np.gradient(path, TICK_S)[inside]
        return Walkers(places, velocities)


@dataclass
class ReplayedCrowd:
    tracks: Walkers  # indexed [tick, person]

    def __post_init__(self) -> None:
        self._tick = -1
        self._present, self._left_out = np.zeros((2, self.tracks.places.shape[1]), bool)

    def step(self, robot: complex, velocity: complex) -> Walkers:
        self._tick += 1
        places = self.tracks.places[self._tick]
        self._left_out |= ~self._present & (abs(places - robot) < APPEARING_M)
        self._present = ~np.isnan(places)
        return Walkers(np.where(self._left_out, np.nan, places), self.tracks.velocities[self._tick])

    def preview(self, robot: complex, velocity: complex, ticks: int) -> np.ndarray:
        later = (self._tick + 1 + np.arange(ticks)).clip(max=len(self.tracks.places) - 1)
        return self.tracks.places[later]


class YieldingCrowd:
    """People who share a square's routes, and step aside for what they would walk into.

    Each route enters the square, bends at a corner, and leaves. `square` draws the routes, and
    `seed` the people.
    """

    def __init__(self, square: int, seed: int) -> None:
        rng = np.random.default_rng(square)
        corners = rng.normal(0, 2.5, (3, 2)) @ (1, 1j)
        inwards = np.exp(2j * np.pi * rng.random(3))
        outwards = inwards * np.exp(1j * rng.normal(0, 0.6, 3))
        count = int(rng.integers(12, 28))

        self._rng = rng = np.random.default_rng([square, seed])
        route, back = rng.integers(3, size=count), rng.random(count) < 0.5
        self._inwards = np.where(back, -outwards[route], inwards[route])
        self._outwards = np.where(back, -inwards[route], outwards[route])
        self._corners = corners[route] + rng.normal(0, 1, (count, 2)) @ (1, 1j)
        running, standing = rng.random(count) < 0.05, rng.random(count) < 0.12
        self._paces = np.where(running, rng.uniform(2.2, 4, count), rng.normal(1.3, 0.2, count))
        lead = np.where(standing, rng.uniform(-4, 4, count), rng.uniform(-4, 16, count))
        self._facing = np.where(lead > 0, self._inwards, self._outwards)
        self._places = self._corners - lead * self._paces * self._facing
        self._waits = standing * rng.exponential(15, count)
        self._velocities = self._paces * self._facing * ~standing
        # One in four is looking at a phone, and notices others only at the last moment.
        self._foresight = np.where(rng.random(count) < 0.25, 0.6, rng.uniform(1.5, 3, count))
        self._whims = np.zeros(count)

    def step(self, robot: complex, velocity: complex) -> Walkers:
        count, rng = len(self._places), self._rng
        pausing = (rng.random(count) < 0.01 * TICK_S) * rng.exponential(5, count)
        self._waits = np.maximum(self._waits - TICK_S, pausing)
        self._whims = self._whims * (1 - TICK_S / 2) + 0.04 * rng.standard_normal(count)
        turned = ((self._places - self._corners) / self._inwards).real > 0
        way = np.where(turned, self._outwards, self._inwards) * np.exp(1j * self._whims)
        wanted = self._paces * way * (self._waits <= 0)
        change = (wanted - self._velocities) / 0.7 + self._avoidance(robot, velocity, way)
        self._velocities = self._velocities + TICK_S * change
        self._places = self._places + TICK_S * self._velocities
        return Walkers(self._places, self._velocities)

    def preview(self, robot: complex, velocity: complex, ticks: int) -> np.ndarray:
        twin, times = copy(self), TICK_S * np.arange(1, ticks + 1)
        twin._rng = deepcopy(self._rng)
        return np.array([twin.step(robot + velocity * time, velocity).places for time in times])

    def _avoidance(self, robot: complex, velocity: complex, facing: np.ndarray) -> np.ndarray:
        """Accelerations away from where each will pass closest to whoever is in front of them."""
        apart = np.append(self._places, robot) - self._places[:, None]
        closing = np.append(self._velocities, velocity) - self._velocities[:, None]
        when = (-(apart * closing.conj()).real / (abs(closing) ** 2 + 1e-6)).clip(min=0)
        miss = apart + when * closing
        noticed = (when < self._foresight[:, None]) & ((apart / facing[:, None]).real > 0)
        urge = noticed * 4 * (COMFORT_M - abs(miss)).clip(min=0) / (when + 0.5)
        push = -(urge * miss / (abs(miss) + 1e-6)).sum(axis=1)
        return push / np.maximum(1, abs(push) / SIDESTEP)
