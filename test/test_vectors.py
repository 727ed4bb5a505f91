"""The closed forms for small arrays agree with numpy's and scipy's general ones."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from aol_ros.geometry import vectors
from aol_ros.geometry.transforms import Transform, TransformBuffer
from aol_ros.people.ranging.fitting import _solve


def test_stacks_of_vectors_and_matrices_in_the_plane():
    matrices = np.random.default_rng(0).normal(size=(3, 7, 2, 2))
    these, those = matrices[..., 0], matrices[..., 1]
    covariances = matrices @ matrices.swapaxes(-1, -2)
    assert vectors.norms(these) == pytest.approx(np.linalg.norm(these, axis=-1))
    assert vectors.dots(these, those) == pytest.approx((these * those).sum(axis=-1))
    assert vectors.traces(matrices) == pytest.approx(np.trace(matrices, axis1=2, axis2=3))
    assert vectors.inverses(matrices) == pytest.approx(np.linalg.inv(matrices))
    least = np.linalg.eigvalsh(covariances)[..., 0]
    assert vectors.least_variances(covariances) == pytest.approx(least)


@pytest.mark.parametrize("shape", [(2,), (0, 2), (5, 2), (3, 0, 2), (3, 4, 2)])
@pytest.mark.parametrize("order", "CF")
def test_vectors_become_complex_numbers_and_come_back(shape, order):
    points = np.arange(np.prod(shape), dtype=np.float32).reshape(shape, order=order)
    numbers = points[..., 0].astype(float) + 1j * points[..., 1].astype(float)
    assert np.array_equal(vectors.as_complex(points), numbers)
    assert np.array_equal(vectors.as_vectors(numbers), points)


def test_least_squares_with_weights_from_a_loose_prior_to_a_tight_one():
    rng = np.random.default_rng(0)
    matrix, target = rng.normal(size=(20, 9, 5)), rng.normal(size=(20, 9))
    weights = 10 ** rng.uniform(-2, 4, (20, 9))
    for i, (solution, covariance, cost) in enumerate(
        zip(*_solve(matrix, target, weights)[:3], strict=True)
    ):
        scaled = matrix[i] * weights[i, :, None] ** 0.5
        expected, residual, *_ = np.linalg.lstsq(scaled, target[i] * weights[i] ** 0.5, rcond=None)
        assert solution == pytest.approx(expected, abs=1e-7)
        assert covariance == pytest.approx(np.linalg.inv(scaled.T @ scaled), abs=1e-7)
        assert cost == pytest.approx(residual[0], abs=1e-7)
    determinants = np.linalg.det(matrix.swapaxes(1, 2) * weights[:, None] @ matrix)
    assert _solve(matrix, target, weights)[3].prod(axis=0) == pytest.approx(determinants)


@pytest.mark.parametrize("angle", [0, 1e-9, 0.3, 3.1])
@pytest.mark.parametrize("scale", [1, -1, 1.02])  # each gives the same rotation
@pytest.mark.parametrize("share", [0.3, 1.8])
def test_a_rotation_is_interpolated_and_extrapolated_as_scipy_does(angle, scale, share):
    start, turn = Rotation.from_rotvec((0.4, -1, 2)), angle * np.array([0.6, 0, -0.8])
    end, buffer = start * Rotation.from_rotvec(turn), TransformBuffer()
    buffer.add(Transform(0, "odom", "base", (0, 0, 0), tuple(start.as_quat())))
    buffer.add(Transform(10**8, "odom", "base", (1, 2, 3), tuple(scale * end.as_quat())))
    expected = np.eye(4)
    expected[:3, :3] = (start * Rotation.from_rotvec(share * turn)).as_matrix()
    expected[:3, 3] = share * np.array([1, 2, 3])
    assert buffer.lookup("odom", "base", round(share * 10**8)) == pytest.approx(expected, abs=1e-9)
