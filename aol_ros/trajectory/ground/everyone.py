"""Completes the forecasts in metres, so that everyone who is tracked has one."""

from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from aol_ros.geometry.planar import PlanarPose
from aol_ros.people import motion
from aol_ros.people.people import People, range_errors
from aol_ros.trajectory.forecasts import MATRIX, TERMS, Forecasts, Modes
from aol_ros.trajectory.ground.windows import AHEAD_S


def for_everyone(forecasts: Forecasts, people: People) -> Forecasts:
    """From forecasts in the tracking frame, of those who have just been measured and have a past.

    The others, who are seen for the first time or not at all just now, go on at constant velocity.
    """
    answered, rows = set(forecasts.ids), people.rows
    located = people.located.nonzero()[0].tolist()
    others = np.array([row for row in located if people.ids[row] not in answered], dtype=int)
    ids, histories = forecasts.ids + tuple(rows["id"][others].tolist()), forecasts.histories
    futures, covariances, modes = forecasts.futures, forecasts.covariances, forecasts.modes
    if len(others):
        states = rows["state"][others]
        paths, spreads = motion.extrapolate(states, rows["covariance"][others], AHEAD_S)
        spreads += motion.along(range_errors(rows)[others])[:, None]
        futures = np.concatenate([futures, paths], dtype=np.float32)
        covariances = np.concatenate([covariances, spreads[(..., *TERMS)]], dtype=np.float32)
        certain = Modes.only(
            futures[len(answered) :], covariances[len(answered) :], modes.paths.shape[1]
        )
        modes = Modes(*map(np.concatenate, zip(modes, certain, strict=True)))
        histories = [*histories, *states[:, None, :2]]
    if (placement := people.placement) != PlanarPose():
        pasts = placement.move(np.concatenate([np.empty((0, 2)), *histories]))
        spans = pairwise(accumulate(map(len, histories), initial=0))
        futures, histories = placement.move(futures), [pasts[start:end] for start, end in spans]
        # Each row is what becomes of one term of a covariance.
        turn = placement.turn_covariances(np.eye(3)[:, MATRIX])[(..., *TERMS)]
        modes = Modes(modes.probabilities, placement.move(modes.paths), modes.covariances @ turn)
        covariances = covariances @ turn
    unseen = np.concatenate([np.zeros(len(answered)), people.unseen[others]])
    return replace(
        forecasts,
        ids=ids,
        histories=histories,
        futures=futures,
        covariances=covariances,
        unseen=unseen,
        several=modes,
    )
