"""The two plain forecasts that the product is compared with. Both start from its tracked people."""

import numpy as np

from aol_ros.people import motion
from aol_ros.people.people import People, range_errors
from aol_ros.trajectory.forecasts import TERMS, Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

WANDER = 0.03  # m^2/s^3: the acceleration noise with the least error on the tuning episodes
SIDEWAYS_M = 0.05  # the deviation of a measured position across the line of sight
FILTER = np.dtype([("serial", int), ("state", float, 4), ("covariance", float, (4, 4))])


def standing_still(people: People) -> Forecasts:
    """Everyone stays where they are now."""
    places = people.positions[people.located]
    return as_forecasts(places, places[:, None].repeat(len(AHEAD_S), axis=1), np.zeros((2, 2)))


class KalmanForecaster:
    """Constant velocity.

    It has all the help that the product's perception gives: the ids, each range's jitter and
    lasting error, range corrections that do not count as motion, and people who are out of sight.
    """

    def __init__(self) -> None:
        self._time = 0.0
        self._filters = np.zeros(0, FILTER)

    def predict(self, people: People) -> Forecasts:
        rows, old = people.rows[people.located], self._filters
        old["state"], old["covariance"] = motion.predict(
            old["state"], old["covariance"], people.time - self._time, WANDER
        )
        # Someone new starts from the tracker's own estimate.
        filters = np.zeros(len(rows), FILTER)
        for name in ("serial", "state", "covariance"):
            filters[name] = rows[name]
        filters["state"][:, :2] -= rows["correction"]
        _, known, before = np.intersect1d(rows["serial"], old["serial"], return_indices=True)
        filters[known] = old[before]

        travels, jitters = people.travels[people.located], people.jitters[people.located]
        seen = known[~np.isnan(travels[known, 0])]
        noise, updated = motion.along(jitters[seen]) + SIDEWAYS_M**2 * np.eye(2), filters[seen]
        motion.update(updated, travels[seen], noise)
        filters[seen], self._filters, self._time = updated, filters, people.time

        states = filters["state"] + np.pad(rows["correction"], [(0, 0), (0, 2)])
        paths, spreads = motion.extrapolate(states, filters["covariance"], AHEAD_S, WANDER)
        spreads += motion.along(range_errors(rows))[:, None]
        to_ground = people.placement
        return as_forecasts(
            to_ground.move(states[:, :2]),
            to_ground.move(paths),
            to_ground.turn_covariances(spreads),
        )


def as_forecasts(places: np.ndarray, paths: np.ndarray, spreads: np.ndarray) -> Forecasts:
    """From (n, 2), (n, steps, 2), and covariance matrices."""
    covariances = np.broadcast_to(spreads[(..., *TERMS)], (*paths.shape[:2], 3))
    ids = tuple(map(str, range(len(places))))
    return Forecasts(ids, list(places[:, None]), paths, covariances, member=0, training_rounds=0)
