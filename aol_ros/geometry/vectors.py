"""Arithmetic on stacks of vectors (..., 2) and matrices (..., 2, 2) in the plane.

For so few numbers, numpy's general reductions and np.linalg take several times as long.
"""

import numpy as np

COFACTOR_SIGNS = np.array([[1.0, -1.0], [-1.0, 1.0]])


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def dots(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Of vectors with any number of coordinates."""
    return np.einsum("...i,...i", these, those)


def traces(matrices: np.ndarray) -> np.ndarray:
    return matrices[..., 0, 0] + matrices[..., 1, 1]


def inverses(matrices: np.ndarray) -> np.ndarray:
    cofactors = matrices[..., ::-1, ::-1] * COFACTOR_SIGNS
    determinants = dots(matrices[..., 0, :], cofactors[..., 0, :])
    return cofactors.swapaxes(-1, -2) / determinants[..., None, None]


def least_variances(covariances: np.ndarray) -> np.ndarray:
    """The smaller eigenvalue of each."""
    xx, xy, yy = covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]
    return np.maximum(xx + yy - np.hypot(xx - yy, 2 * xy), 0) / 2


def as_complex(vectors: np.ndarray) -> np.ndarray:
    """(...,) x + iy. It may share its memory with `vectors`."""
    return np.ascontiguousarray(vectors, dtype=float).view(complex)[..., 0]


def as_vectors(numbers: np.ndarray) -> np.ndarray:
    """The inverse of `as_complex`."""
    return np.asarray(numbers)[..., None].view(float)


def zero_nans(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0.0, values)
