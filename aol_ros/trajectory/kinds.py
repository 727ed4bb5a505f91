"""Sorts people by how they move, so that what is learned of one kind is not applied to another.

A kind is a pace (standing, strolling, walking, running) and a manner (new, steady, changing).
Someone who starts, stops or turns is changing.
"""

import numpy as np

PACES_M_PER_S = np.array([0.3, 0.75, 2.3])  # from one pace to the next
STANDING, STROLLING, WALKING, RUNNING = range(4)
NEW, STEADY, CHANGING = MANNERS = range(3)
KINDS = (1 + len(PACES_M_PER_S)) * len(MANNERS)
PACE_OF = np.arange(KINDS) // len(MANNERS)
NEW_S = 0.55
CHANGE_M_PER_S, CHANGE_SHARE = 0.12, 0.06  # of the velocity, beyond which it has changed

# How much an outcome of one kind says about another. Standing says nothing about moving.
_PACES_ALIKE = np.array([[1, 0, 0, 0], [0, 1, 0.1, 0], [0, 0.1, 1, 0], [0, 0, 0, 1]])
_MANNERS_ALIKE = np.array([[1, 0.02, 0.02], [0.02, 1, 0.2], [0.02, 0.02, 1]])
LIKENESS = np.kron(_PACES_ALIKE, _MANNERS_ALIKE)


def kinds_of(recent: np.ndarray, usual: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """From velocities in m/s over a short and a long span, and the tracks' ages in seconds."""
    speeds = np.sqrt((recent * recent).sum(axis=1))
    changing = ((recent - usual) ** 2).sum(axis=1) > (CHANGE_M_PER_S + CHANGE_SHARE * speeds) ** 2
    return PACES_M_PER_S.searchsorted(speeds) * len(MANNERS) + (ages > NEW_S) * (STEADY + changing)
