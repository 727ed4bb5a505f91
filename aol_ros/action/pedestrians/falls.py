"""What `down` needs besides the network's word, for a box is also low when it is cut off."""

import numpy as np

from aol_ros.action.pedestrians.history import Past
from aol_ros.action.pedestrians.inputs import cut_edges
from aol_ros.people.people import DOWN_SHARE, LOWERED_SHARE

SURE, SURE_IF_DOUBTED = 0.6, 0.8  # the probabilities that it needs
LYING_ASPECT = 1.8  # a head and shoulders above a wall are never this wide for their height
UPRIGHT_SHAPE = np.log(0.5)  # a narrower box, even if it is cut, holds someone who is up
CHANGED = 0.4  # a box's log aspect ratio changes by more in a fall, and in getting up
LOWERED_LEVEL = 0.7  # of a head above a cut box, whose level the ranging overestimates
FALL_STEPS, FALL_SHARE, SUDDENNESS = 11, 0.45, 4.0  # see _dropped


def have_fallen(past: Past, probabilities: np.ndarray) -> np.ndarray:
    shapes, cut = shapes_of(past), cut_edges(past)[:, 0].any(axis=1)
    whole = (shapes[:, 0] > np.log(LYING_ASPECT)) | (np.ptp(shapes, axis=1) > CHANGED)
    lowered = (past.head_levels < LOWERED_LEVEL) | (np.isnan(past.head_levels) & _dropped(past))
    # From above, a box also changes its shape as someone walks by.
    doubted = cut | (past.head_levels > LOWERED_SHARE)
    plausible = np.where(cut, lowered, whole) & (~doubted | (probabilities > SURE_IF_DOUBTED))
    return (probabilities > SURE) & (plausible | (past.head_levels < DOWN_SHARE))


def may_still_lie(past: Past, fallen_shapes: np.ndarray) -> np.ndarray:
    """Whether nothing shows that each has got up, since their box had that shape."""
    unclear = cut_edges(past)[:, 0].any(axis=1) | (past.box_ages < 0)
    shapes = shapes_of(past)[:, 0]
    return (shapes > fallen_shapes - CHANGED) | (
        unclear & ~(past.head_levels > LOWERED_SHARE) & (shapes > UPRIGHT_SHAPE)
    )


def shapes_of(past: Past) -> np.ndarray:
    """(n, steps) each box's log aspect ratio."""
    return np.log((past.boxes[..., 2] + 1e-9) / (past.boxes[..., 3] + 1e-9))


def _dropped(past: Past) -> np.ndarray:
    """Whether a head has suddenly sunk in the image. One that walks out of it sinks steadily."""
    tops = past.boxes[..., 1] - past.boxes[..., 3] / 2
    drop, earlier = tops[:, 0] - tops[:, FALL_STEPS], tops[:, FALL_STEPS] - tops[:, -1]
    sudden = (drop > SUDDENNESS * earlier) & (past.box_ages > 1.5)
    return sudden & (drop > FALL_SHARE * past.boxes[:, FALL_STEPS, 3])
