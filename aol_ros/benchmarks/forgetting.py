"""Simulated people who walk, run, turn or start, after a long time in which nobody did."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from aol_ros.benchmarks.plaza import CAMERA, SIZE
from aol_ros.common.clock import NS_PER_S
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.ground.space import GroundSpace

FPS = 10
STAY_S, SCORED_S = 8.0, (0.5, 5.0)  # of a visitor's stay, and the part whose forecasts are scored
PIXELS_AHEAD_S, METRES_AHEAD_S = 1.0, 3.0
NOISE_M, NOISE_PX, HEIGHT_M = 0.02, 1.0, 1.75
MIDDLE = 16j  # places are complex numbers: to the camera's right, and ahead of it

# Each gives the velocity at these seconds of a stay, before it is turned and scaled.
Manner = Callable[[np.ndarray], np.ndarray]
MANNERS: dict[str, Manner] = {
    "standing": lambda t: 0 * t,
    "walking": lambda t: 1.3 + 0 * t,
    "running": lambda t: 3.5 + 0 * t,
    "turning": lambda t: 1.3 * np.exp(0.4j * (t - 1.5).clip(0, 4)),
    "starting": lambda t: 1.3 * -np.expm1(-(t - 2).clip(min=0) / 0.7),
}
VISITORS = ("walking", "running", "turning", "starting")


@dataclass(frozen=True)
class Stay:
    name: str
    first: int  # frame
    path: np.ndarray  # (frames,) exact places


def stays(usual: str, visitor: str, quiet_s: float, visits: int, seed: int) -> list[Stay]:
    """Three at a time who move in the `usual` manner, and a visitor after each quiet spell."""
    rng, times = np.random.default_rng(seed), np.arange(STAY_S * FPS) / FPS

    def stay(name: str, manner: str, start: float) -> Stay:
        path = MANNERS[manner](times).cumsum() / FPS + 0j
        path = (path - path.mean()) * rng.uniform(0.85, 1.15)
        path = (path.conj() if rng.random() < 0.5 else path) * np.exp(1j * rng.uniform(-0.7, 0.7))
        place = MIDDLE + rng.uniform(-4, 4, 2) @ (1, 1j)
        return Stay(name, round(start * FPS), place + rng.choice([-1, 1]) * path)

    starts = np.arange(0, visits * quiet_s + STAY_S, STAY_S / 3)
    others = [stay(f"{number}", usual, start) for number, start in enumerate(starts)]
    return others + [stay(f"visitor {n}", visitor, n * quiet_s) for n in range(1, visits + 1)]


def visitors_errors(forecaster: Forecaster, people: list[Stay]) -> tuple[float, float]:
    """Their mean error up to the time ahead that is scored, and the NLL of where they are then."""
    on_ground = isinstance(forecaster.space, GroundSpace)
    steps = round((METRES_AHEAD_S if on_ground else PIXELS_AHEAD_S) / forecaster.space.step)
    visitors = {each.name: each for each in people if each.name.startswith("visitor")}
    errors, surprises = [], []
    for frame in _frames(people, on_ground):
        forecasts = forecaster.predict(frame)
        forecaster.learn()
        forecaster.train_if_due()
        for name in visitors.keys() & set(forecasts.ids):
            age, row = frame.time - visitors[name].first / FPS, forecasts.ids.index(name)
            if SCORED_S[0] <= age < SCORED_S[1]:
                later = np.round((age + forecaster.space.ahead[:steps]) * FPS).astype(int)
                places = visitors[name].path[later]
                outcomes = _points(places) if on_ground else _boxes(places)[:, :2]
                errors.append(np.hypot(*(forecasts.futures[row, :steps, :2] - outcomes).T).mean())
                surprises.append(-forecasts.modes.log_likelihood(outcomes[-1:], steps - 1)[row])
    return float(np.mean(errors)), float(np.mean(surprises))


def _frames(people: list[Stay], on_ground: bool) -> Iterator[Frame | Positions]:
    rng = np.random.default_rng(0)
    for number in range(max(each.first + len(each.path) for each in people)):
        present = [each for each in people if 0 <= number - each.first < len(each.path)]
        ids, time = tuple(each.name for each in present), number / FPS
        places, scores = np.array([e.path[number - e.first] for e in present]), np.ones(len(ids))
        if on_ground:
            yield Positions(time, ids, rng.normal(_points(places), NOISE_M), scores)
        else:
            boxes = rng.normal(_boxes(places), NOISE_PX)
            yield Frame(time, Detections(round(time * NS_PER_S), ids, boxes, scores), SIZE)


def _points(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places.real, places.imag])


def _boxes(places: np.ndarray) -> np.ndarray:
    optical = CAMERA.to_optical(np.insert(_points(places), 1, -HEIGHT_M / 2, axis=1))
    sizes = CAMERA.focal * np.array([HEIGHT_M / 3, HEIGHT_M]) / optical[:, 2:]
    return np.hstack([CAMERA.to_pixels(optical), sizes])
