"""How often the cloud fails to show someone who is close to the robot."""

from collections import Counter

import numpy as np

from aol_ros.obstacles.cloud import RING, outline_points
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.simulation.encounters import Encounter, Walker

CLOSE_M = 3.0
REACH_M = 1.0  # a ring stands for a person if it is centred this near to them
SIGHT_LINE_M = 0.5  # or this near to the line from the robot to them
TOO_FAR_M = 0.5


def score_encounter(scene: Encounter, pipeline: Pipeline) -> Counter[str]:
    """Counts the `frames` with someone close by, from their first detection on, and the faults.

    In `extra` frames the cloud shows too many people. For the other faults, see `judge`.
    """
    counts: Counter[str] = Counter()
    known: list[Walker] = []
    for time, inputs, detected in scene.moments():
        *_, (people, forecasts) = pipeline.run(inputs, InMetres)
        assert people.ground
        assert people.ground
        present = people.positions[people.located]
        cloud = outline_points(present, forecasts, ObstacleSettings(), people.ground)
        centres = cloud[cloud[:, 2] == 0, :2].reshape(-1, len(RING), 2).mean(axis=1)
        robot = scene.robot(time).shift
        shown = scene.frame(people.ground.frame, time).move(centres) @ (1, 1j) - robot
        # Someone whose id has passed to another has left the scene.
        present = [w for w in scene.walkers if w.detected(time) or len(scene.walkers) == 1]
        known = [w for w in present if w in known or detected]
        for truth in (walker.place(time) - robot for walker in known):
            if abs(truth) <= CLOSE_M:
                counts.update({"frames": 1, judge(shown, truth): 1})
                counts["extra"] += len(shown) > len(scene.walkers)
    return counts


def judge(shown: np.ndarray, truth: complex) -> str:
    """Of the rings' centres and a person, as x + iy from the robot."""
    if len(near := shown[abs(shown - truth) <= REACH_M]):
        return "too_far" if abs(near).min() > abs(truth) + TOO_FAR_M else "right"
    turned = shown * abs(truth) / truth
    on_line = turned.real[(abs(turned.imag) <= SIGHT_LINE_M) & (turned.real > 0)]
    return (
        "missing" if not len(on_line) else "too_near" if on_line.min() < abs(truth) else "too_far"
    )
