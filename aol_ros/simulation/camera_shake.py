"""Random camera rotation, for the simulator and for shaking recordings made from a steady car."""

import numpy as np

WAVES_PER_BAND = 8


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Shake:
    """Yaw, pitch and roll as sums of waves: slow wander, the sway of a gait, and tremor."""

    def __init__(
        self, rng: np.random.Generator, *, wander: float, gait: float, tremor: float
    ) -> None:
        """The three strengths are typical angles in radians."""
        stride_hz = rng.uniform(0.7, 1.1)
        regularity = log_uniform(rng, 0.02, 0.2)
        bands = [  # centre frequency, relative bandwidth, angle about each axis
            (log_uniform(rng, 0.04, 0.15), 0.6, wander * np.array([1, 0.15, 0.05])),
            (0.35, 0.4, wander * np.array([0.08, 0.03, 0.02])),
            (stride_hz, regularity, gait * np.array([1, 0.2, 0.5])),
            (2 * stride_hz, regularity, gait * np.array([0.15, 0.5, 0.1])),
            (log_uniform(rng, 1, 3), 0.5, tremor * np.array([0.7, 1, 0.4])),
        ]
        shape = (3, WAVES_PER_BAND)
        self._hz = np.hstack([hz * rng.lognormal(0, width, shape) for hz, width, _ in bands])
        angles = [angle[:, None] * rng.lognormal(0, 0.5, (3, 1)) for _, _, angle in bands]
        self._amplitude = np.repeat(np.hstack(angles), WAVES_PER_BAND, axis=1)
        self._amplitude *= np.sqrt(2 / WAVES_PER_BAND)
        self._phase = rng.uniform(0, 2 * np.pi, self._hz.shape)

    @classmethod
    def carried(cls, rng: np.random.Generator) -> "Shake":
        """In the hand, on a pushchair or on a legged robot."""
        return cls(
            rng,
            wander=log_uniform(rng, 0.01, 0.15),
            gait=log_uniform(rng, 0.001, 0.015),
            tremor=log_uniform(rng, 0.0003, 0.004),
        )

    @classmethod
    def wheeled(cls, rng: np.random.Generator) -> "Shake":
        return cls(
            rng, wander=log_uniform(rng, 0.002, 0.05), gait=0, tremor=log_uniform(rng, 1e-4, 2e-3)
        )

    @classmethod
    def fixed(cls, rng: np.random.Generator) -> "Shake":
        return cls(rng, wander=0, gait=0, tremor=0)

    def angles(self, time: float) -> np.ndarray:
        waves = self._amplitude * np.sin(2 * np.pi * self._hz * time + self._phase)
        return waves.sum(axis=1)
