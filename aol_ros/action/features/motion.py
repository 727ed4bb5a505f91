"""Describes the motion between two pictures.

Small cells are described by histograms of flow, of its gradients (motion boundaries) and of the
picture's own gradients, as in dense trajectories. The feature is the square root of the matrix of
their second moments. It records which motions, shapes and places occur together, and needs no
trained codebook.
"""

import cv2
import numpy as np

SIDE = 128  # of the pictures
GRID = 64  # of the flow
CELLS = 16
BINS = 8
CHANNELS = 4 * BINS + 3 + 4  # four histograms, the three motion histograms' strengths, and place
MOTION_FEATURES = CHANNELS * (CHANNELS + 1) // 2

ANGLES = np.arange(BINS) * 2 * np.pi / BINS
DIRECTIONS = np.array([np.cos(ANGLES), np.sin(ANGLES)], np.float32)
BIN_EDGE = np.float32(np.cos(2 * np.pi / BINS))
FIELD_SCALES = np.array([1, 8, 8, 1 / 64], np.float32)[:, None, None, None]
NOISE_FLOORS = np.array([0.06, 0.06, 0.06, 0.03], np.float32)[:, None]

_X, _Y = (axis.reshape(-1) for axis in np.meshgrid(*[np.linspace(-1, 1, CELLS - 1)] * 2))
PLACES = 0.4 * np.column_stack([_X, _Y, _X**2 - 1 / 3, _Y**2 - 1 / 3])

# How a left-right flip permutes the channels. Directions flip left to right, except for the
# gradient of horizontal flow: that flow also changes sign, so its gradient flips top to bottom.
_ACROSS, _DOWN = (BINS // 2 - np.arange(BINS)) % BINS, -np.arange(BINS) % BINS
_MIRRORED = np.r_[
    _ACROSS, BINS + _DOWN, 2 * BINS + _ACROSS, 3 * BINS + _ACROSS, 4 * BINS : CHANNELS
]
MIRROR = np.eye(CHANNELS)[_MIRRORED]
MIRROR[-PLACES.shape[1]] *= -1


class OpticalFlow:
    def __init__(self) -> None:
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._dis.setFinestScale(1)

    def __call__(self, picture: np.ndarray, earlier: np.ndarray, interval: float) -> np.ndarray:
        """From BGR pictures, SIDE pixels square, to (GRID, GRID, 2) in sides per second."""
        now, before = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (picture, earlier))
        backward = self._dis.calc(now, before, None)  # type: ignore[call-overload]
        flow = _shrink(backward, GRID) / np.float32(-SIDE * interval)
        return flow - np.median(flow, axis=(0, 1))  # removes the camera's own motion


def describe_motion(flow: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The motion features, which are the same for an action and its mirror image."""
    grey = _shrink(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), GRID).astype(np.float32)
    slopes = [
        np.dstack([np.gradient(surface, axis=1), np.gradient(surface, axis=0)])
        for surface in (flow[..., 0], flow[..., 1], grey)
    ]
    histograms = _histograms(np.stack([flow, *slopes]) * FIELD_SCALES)

    strength = histograms.sum(axis=2, keepdims=True)
    shapes = np.sqrt(histograms / (strength + NOISE_FLOORS)).reshape(len(PLACES), -1)
    cells = np.hstack([shapes - 0.2, np.log1p(strength[:, :3, 0] / 0.05) / 4, PLACES])
    attention = strength[:, 1] + strength[:, 2] + 0.01  # motion boundaries mark moving limbs
    values, vectors = np.linalg.eigh(cells.T @ (cells * attention) / attention.sum())
    root = vectors * np.sqrt(values.clip(min=0)) @ vectors.T
    return ((root + MIRROR @ root @ MIRROR.T) / 2)[np.triu_indices(CHANNELS)]


def _histograms(fields: np.ndarray) -> np.ndarray:
    """From vectors (fields, GRID, GRID, 2) to (overlapping blocks of 2x2 cells, fields, BINS)."""
    length = np.hypot(fields[..., :1], fields[..., 1:])
    votes = (fields @ DIRECTIONS - BIN_EDGE * length).clip(min=0) / (1 - BIN_EDGE)
    cells = np.stack([_shrink(field, CELLS) for field in votes], axis=2)
    blocks = (cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]) / 4
    return blocks.reshape(-1, len(fields), BINS)


def _shrink(picture: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
