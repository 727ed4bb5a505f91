"""A small MPPI: it samples commands around its plan, and averages those that cost least."""

from collections.abc import Callable

import numpy as np

from aol_ros.benchmarks.navigation import robot
from aol_ros.benchmarks.navigation.crowds import TICK_S
from aol_ros.benchmarks.navigation.robot import Drive

SAMPLES, STEPS, STEP_S = 128, 14, 0.2  # 2.8 s ahead, as Nav2's MPPI looks by default
AHEAD_S = STEP_S * np.arange(1, STEPS + 1)
ARRIVED_M = 0.4
TEMPERATURE = 0.05
SPREADS = np.array([0.4, 0.8])[:, None, None]  # of the sampled speeds and turn rates
LOWEST = np.array([-robot.REVERSE_SPEED, -robot.TOP_TURN])[:, None, None]
HIGHEST = np.array([robot.TOP_SPEED, robot.TOP_TURN])[:, None, None]
CHANGES = np.array([robot.ACCELERATION, robot.TURN_ACCELERATION])[:, None, None] * AHEAD_S
# Noise is drawn at a few knots and interpolated, so that each sample is a smooth manoeuvre.
KNOTS = np.array([np.interp(AHEAD_S, (0.2, 0.9, 1.8, 2.8), knot) for knot in np.eye(4)])
TURNING_COST, REVERSING_COST = 0.1, 1.0  # beside the mean distance to the goal, in metres

Risk = Callable[[np.ndarray], np.ndarray]  # from places [sample, step] to numbers from 0 to 1


class Controller:
    """`caution` is how many metres of progress it gives up for a path with no risk at all."""

    def __init__(self, goal: complex, caution: float, rng: np.random.Generator) -> None:
        self._goal, self._caution, self._rng = goal, caution, rng
        self._plan = np.array([[robot.TOP_SPEED], [0]]).repeat(STEPS, axis=1)

    def command(self, drive: Drive, risk: Risk) -> tuple[float, float]:
        """The speed and the turn rate for the next tick."""
        noise = SPREADS * self._rng.standard_normal((2, SAMPLES, len(KNOTS))) @ KNOTS
        noise[:, : SAMPLES // 2] *= 0.4  # half of them refine the plan, and half look for another
        noise[:, 0] = 0
        wanted, now = self._plan[:, None] + noise, np.array([[[drive.speed]], [[drive.turn]]])
        wanted[:, 1], wanted[:, 2] = 0, ((robot.TOP_SPEED,), (0,))  # stop, and straight on
        commands = wanted.clip(
            np.maximum(LOWEST, now - CHANGES), np.minimum(HIGHEST, now + CHANGES)
        )

        speeds, turns = commands
        headings = drive.pose.turn * np.exp(1j * STEP_S * (turns.cumsum(axis=1) - turns / 2))
        places = drive.pose.shift + STEP_S * (speeds * headings).cumsum(axis=1)
        distances = abs(places - self._goal)
        driving = np.minimum.accumulate(distances, axis=1) > ARRIVED_M / 2
        habits = TURNING_COST * turns**2 - REVERSING_COST * speeds.clip(max=0)
        costs = (driving * (distances + self._caution * risk(places)) + habits).mean(axis=1)

        weights = np.exp((costs.min() - costs) / TEMPERATURE)
        self._plan = plan = weights @ commands / weights.sum()
        speed, turn = plan[:, 0].tolist()
        plan[:, :-1] += TICK_S / STEP_S * np.diff(plan)
        return speed, turn
