"""Simulated people who walk, run, wait, turn and keep each other company on an endless street.

The street runs along z, with x to the right; lengths are metres.
"""

import numpy as np

STREET_HALF_WIDTH = 9.0
STRIDE_LENGTH = 1.4
BEHIND = 4.0  # people this far behind the camera are replaced


class Crowd:
    """A fixed number of people; whoever leaves the camera's surroundings returns as a stranger."""

    def __init__(self, rng: np.random.Generator, count: int, depth: float, runners: float) -> None:
        self._rng, self._runners = rng, runners
        self._depth = depth
        self._crossing_share = rng.uniform(0.05, 0.6)
        self._restlessness = rng.uniform(0.03, 0.2)
        self._next_id = count
        self.ids = np.arange(count)
        self.height = rng.normal(1.72, 0.1, count)
        self.phase = rng.uniform(0, 2 * np.pi, count)
        # Companions stand next to each other in the arrays and share their leader's intent.
        self._leader = np.maximum.accumulate(np.where(rng.random(count) < 0.7, self.ids, 0))
        self._beside = np.column_stack(
            [0.7 * (self.ids - self._leader), rng.normal(0, 0.25, count)]
        )
        spots = rng.uniform((-STREET_HALF_WIDTH + 1, 0), (STREET_HALF_WIDTH - 2, depth), (count, 2))
        self.position = spots[self._leader] + self._beside
        self._intent = self._choose_intent(count)
        self.velocity = self._intent[self._leader]

    def step(self, dt: float, camera: np.ndarray) -> None:
        rng, count = self._rng, len(self.ids)
        changing = rng.random(count) < 0.05 * dt
        if changing.any():
            self._intent[changing] = self._choose_intent(int(changing.sum()))
        at_wall = np.abs(self.position[:, 0]) > STREET_HALF_WIDTH - 1.5
        self._intent[at_wall & (self._intent[:, 0] * self.position[:, 0] > 0), 0] *= -1

        wanted = self._intent[self._leader]
        away = self.position - camera
        distance = np.linalg.norm(away, axis=1)
        wanted[:, 0] += np.sign(away[:, 0]) * np.exp(-((away[:, 0]) ** 2) - (distance / 5) ** 2)
        speed = np.linalg.norm(self.velocity, axis=1)
        whim = self._restlessness * np.sqrt(dt) * rng.standard_normal((count, 2))
        self.velocity += (wanted - self.velocity) * min(1, dt / 0.9) + whim * (
            speed[:, None].clip(max=2.5) + 0.1
        )
        self.position += self.velocity * dt
        self.phase += 2 * np.pi * speed / STRIDE_LENGTH * dt
        self._replace_the_departed(camera[1])

    def _choose_intent(self, count: int) -> np.ndarray:
        rng = self._rng
        heading = np.pi * rng.integers(2, size=count) + rng.normal(0, 0.12, count)
        crossing = rng.random(count) < self._crossing_share
        heading += crossing * rng.normal(np.pi / 2, 0.5, count)
        speed = rng.normal(1.3, 0.22, count) * (rng.random(count) > 0.15)
        if self._runners:
            speed = np.where(rng.random(count) < self._runners, rng.uniform(2.2, 7.5, count), speed)
        return speed[:, None] * np.column_stack([np.sin(heading), np.cos(heading)])

    def _replace_the_departed(self, camera_z: float) -> None:
        ahead = self.position[self._leader, 1] - camera_z
        gone = (ahead < -BEHIND) | (ahead > self._depth)
        if gone.any():
            span = self._depth + BEHIND - 0.1
            self.position[gone, 1] -= np.sign(ahead[gone]) * span
            self.ids[gone] = self._next_id + np.arange(gone.sum())
            self._next_id += int(gone.sum())
