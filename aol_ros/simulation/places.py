"""Simulated places whose people share routes, wait at the same spots, and sometimes run."""

import numpy as np

from aol_ros.simulation.camera_shake import log_uniform

PERIOD_S = 0.1
LONGEST_STAY_S = 30.0
WAYPOINTS = 8
RUNNING_M_PER_S = 2.2
ARRIVAL_M = 1.0  # this close to a waypoint, a walker turns to the next


def random_place(rng: np.random.Generator, seconds: float, groups: int) -> np.ndarray:
    """Rows of step, id, x and y, sorted by id and step. Most groups are one person."""
    steps = round(seconds / PERIOD_S)
    paths = _walk(rng, *_routes(rng, groups))
    usual_stay, sociable = log_uniform(rng, 7, 25), rng.uniform(0, 0.5)
    tracks: list[np.ndarray] = []
    for path in paths:
        length = min(len(path), 10 + int(rng.gamma(3, usual_stay / 3) / PERIOD_S))
        when = rng.integers(1 - length, steps) + np.arange(length)
        during = (when >= 0) & (when < steps)
        for place_in_group in range(rng.geometric(1 - sociable)):
            beside = 0.7 * place_in_group * np.exp(2j * np.pi * rng.random())
            # Companions drift about each other as they walk, and stand as still as their leader.
            walked = np.abs(np.diff(path[:length], prepend=path[0])).cumsum()
            drift = np.exp(1j * (walked / rng.uniform(1, 4) + 2 * np.pi * rng.random()))
            points = path[:length] + beside + 0.15 * bool(place_in_group) * drift
            ids = np.full(length, len(tracks))
            tracks.append(np.column_stack([when, ids, points.real, points.imag])[during])
    return np.concatenate(tracks)


def _routes(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's waypoints, as complex numbers, and how long they wait at each."""
    extent, junctions = log_uniform(rng, 7, 35), int(rng.integers(4, 11))
    spots = rng.uniform(-extent, extent, (junctions, 2)) @ (1, 1j)
    links = rng.dirichlet(np.full(junctions, log_uniform(rng, 0.1, 1)), junctions) + 1e-4
    visits = np.zeros((count, WAYPOINTS), dtype=int)
    visits[:, 0] = rng.choice(junctions, count, p=rng.dirichlet(np.ones(junctions)))
    for index in range(1, WAYPOINTS):
        here, before = visits[:, index - 1], visits[:, max(index - 2, 0)]
        turns = np.angle(
            (spots - spots[here, None]) * np.conj(spots[here] - spots[before])[:, None]
        )
        odds = links[here] * np.exp(2 * np.cos(turns)) * (np.arange(junctions) != here[:, None])
        visits[:, index] = (np.log(odds + 1e-12) + rng.gumbel(size=odds.shape)).argmax(axis=1)
    # Some people ignore the routes.
    strays = rng.random((count, 1)) < rng.choice([0.05, 0.3, 1])
    widths = np.where(strays, extent / 2, log_uniform(rng, 0.3, 3))
    lanes, swerves = (rng.normal(size=(count, n, 2)) @ (1, 1j) for n in (1, WAYPOINTS))
    waypoints = spots[visits] + widths * (0.8 * lanes + 0.5 * swerves)
    stopping = rng.random(junctions) * (rng.random(junctions) < rng.choice([0, 0.2, 0.5]))
    waits = (rng.random(visits.shape) < stopping[visits]) * rng.exponential(6, visits.shape)
    return waypoints, waits


def _walk(rng: np.random.Generator, waypoints: np.ndarray, waits: np.ndarray) -> np.ndarray:
    """Paths (groups, steps), as complex numbers."""
    count, everyone = len(waypoints), np.arange(len(waypoints))
    usual_speed, runners = rng.uniform(0.9, 1.6), rng.choice([0.01, 0.04, 0.3])

    def paces() -> np.ndarray:
        walking = usual_speed * rng.lognormal(0, 0.17, count)
        return np.where(
            rng.random(count) < runners, rng.uniform(RUNNING_M_PER_S, 7.5, count), walking
        )

    restlessness = log_uniform(rng, 0.02, 0.16) * rng.lognormal(0, 0.4, count)
    pausing, shuffling = log_uniform(rng, 0.002, 0.03), log_uniform(rng, 0.005, 0.08)
    response, whim_time = rng.uniform(0.4, 1.2, count), log_uniform(rng, 0.8, 4)
    pace, goal = paces(), np.ones(count, dtype=int)
    # A runner covers as many junctions in a minute as a walker does.
    waypoints = waypoints * np.where(pace > RUNNING_M_PER_S, 1.5 * pace, 1)[:, None]
    place = waypoints[:, 0] + rng.random(count) ** 2 * (waypoints[:, 1] - waypoints[:, 0])
    shifts = (pace > RUNNING_M_PER_S) * place * (1 / (1.5 * pace) - 1)
    waypoints, place = waypoints + shifts[:, None], place + shifts
    standing = rng.random(count) < rng.choice([0.03, 0.15, 0.5])
    waiting = waits[:, 0] + standing * rng.exponential(log_uniform(rng, 15, 200), count)
    velocity = pace * np.exp(1j * np.angle(waypoints[:, 1] - place)) * (waiting == 0)
    whim, paths = rng.normal(size=(count, 2)) @ (1, 1j), []
    for _ in range(round(LONGEST_STAY_S / PERIOD_S)):
        ahead = waypoints[everyone, goal] - place
        arrived = (np.abs(ahead) < ARRIVAL_M * pace.clip(min=1)) & (waiting <= 0)
        paused, changed, shuffled = (
            rng.random((3, count)) < PERIOD_S * np.c_[[pausing, 0.01, shuffling]]
        )
        waiting = np.where(arrived, waits[everyone, goal], waiting - PERIOD_S)
        waiting = np.where(paused & (waiting <= 0), rng.exponential(5, count), waiting)
        goal, pace = (goal + arrived) % WAYPOINTS, np.where(changed, paces(), pace)
        noise = rng.normal(size=(count, 2)) @ (1, 1j)
        whim += -whim * PERIOD_S / whim_time + np.sqrt(2 * PERIOD_S / whim_time) * noise
        heading = np.exp(1j * np.angle(ahead) + restlessness * whim / np.sqrt(pace.clip(min=1)))
        lag = np.where(waiting > 0, 0.6, 1) * response * np.sqrt(pace.clip(min=1))
        velocity += (pace * heading * (waiting <= 0) - velocity) * PERIOD_S / lag
        velocity += 0.25 * noise * (shuffled & (waiting > 0))
        paths.append(place := place + velocity * PERIOD_S)
    return np.transpose(paths)
