"""Each person's constant-velocity Kalman filter. A state is x, y, vx and vy."""

import numpy as np

from aol_ros.geometry.vectors import inverses

ACCELERATION_NOISE = 0.25  # m^2/s^3: a velocity wanders by about 0.5 m/s in a second
FIRST_SPEED = 1.5  # m/s, the standard deviation of the velocity of someone seen once
SAME, RATE = np.eye(4), np.eye(4, k=2)  # RATE gives a state's change in a second
# What a unit of that noise adds to a covariance, for each of the step's first three powers.
WANDERING = np.array([RATE.T @ RATE, (RATE + RATE.T) / 2, RATE @ RATE.T / 3]).transpose(1, 2, 0)


def predict(
    states: np.ndarray, covariances: np.ndarray, step: float, wander: float = ACCELERATION_NOISE
) -> tuple[np.ndarray, np.ndarray]:
    transition, noise = SAME + step * RATE, WANDERING @ (step, step**2, step**3)
    return states @ transition.T, transition @ covariances @ transition.T + wander * noise


def update(people: np.ndarray, points: np.ndarray, noise: np.ndarray) -> None:
    """Rows of the table, by measured positions (n, 2) with covariances (n, 2, 2)."""
    states, covariances = people["state"], people["covariance"]
    new = np.isnan(states[:, 0])
    gains = covariances[..., :2] @ inverses(covariances[:, :2, :2] + noise)
    states += (gains @ (points - states[:, :2])[..., None])[..., 0]
    updated = covariances - gains @ covariances[:, :2]
    covariances[:] = (updated + updated.swapaxes(1, 2)) / 2
    if new.any():
        states[new], covariances[new] = 0, FIRST_SPEED**2 * SAME
        states[new, :2], covariances[new, :2, :2] = points[new], noise[new]


def decouple(people: np.ndarray, rows: np.ndarray, rays: np.ndarray) -> None:
    """Forget how errors along these unit rays go with errors across them."""
    radial = np.zeros((len(rays), 4, 4))
    radial[:, :2, :2] = radial[:, 2:, 2:] = along(rays)
    lateral, covariances = SAME - radial, people["covariance"][rows]
    people["covariance"][rows] = radial @ covariances @ radial + lateral @ covariances @ lateral


def extrapolate(
    states: np.ndarray,
    covariances: np.ndarray,
    times: np.ndarray,
    wander: float = ACCELERATION_NOISE,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions (n, times, 2) and their covariances (n, times, 2, 2)."""
    # Both are polynomials in time.
    powers, mixed = times[:, None] ** np.arange(4), covariances[:, :2, 2:]
    terms = np.empty((len(states), 4, 2, 2))
    terms[:, 0], terms[:, 1] = covariances[:, :2, :2], mixed + mixed.swapaxes(1, 2)
    terms[:, 2], terms[:, 3] = covariances[:, 2:, 2:], wander / 3 * SAME[:2, :2]
    spreads = (powers @ terms.reshape(-1, 4, 4)).reshape(-1, len(times), 2, 2)
    return powers[:, :2] @ states.reshape(-1, 2, 2), spreads


def mahalanobis(misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The squared length of misses (..., 2) under covariances (..., 2, 2)."""
    x, y = misses[..., 0], misses[..., 1]
    xx, xy, yy = covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]
    return (yy * x**2 - 2 * xy * x * y + xx * y**2) / (xx * yy - xy**2)


def along(vectors: np.ndarray) -> np.ndarray:
    """The covariances (..., 2, 2) of errors that lie along these vectors, and are as long."""
    return vectors[..., None] * vectors[..., None, :]
