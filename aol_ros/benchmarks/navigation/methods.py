"""What is compared, and the settings that tuning chose for each."""

from dataclasses import dataclass
from enum import Enum, auto

from aol_ros.obstacles.costs import BODY_SPREAD
from aol_ros.obstacles.settings import ObstacleSettings


class Source(Enum):
    NOTHING = auto()
    PRESENT = auto()
    KALMAN = auto()
    FROZEN = auto()
    LEARNING = auto()
    TRUTH_SEEN = auto()  # of those whom the camera has seen lately
    TRUTH = auto()


@dataclass(frozen=True)
class Approach:
    title: str
    source: Source
    caution: float  # see Controller
    spread: float  # of a body's cost, in metres; see `risk_bumps`
    timed: bool = False  # else it reads the grid and the cloud

    @property
    def settings(self) -> ObstacleSettings:
        reach = self.spread / BODY_SPREAD
        return ObstacleSettings(robot_radius=reach - ObstacleSettings.person_radius)


APPROACHES = {
    "blind": Approach("Blind", Source.NOTHING, 0, 0.4),
    "present": Approach("Present positions", Source.PRESENT, 2, 0.55),
    "kalman": Approach("Kalman filter, as grid and cloud", Source.KALMAN, 10, 0.44),
    "frozen": Approach("Grid and cloud, frozen", Source.FROZEN, 10, 0.33),
    "learning": Approach("Grid and cloud, learning", Source.LEARNING, 10, 0.33),
    "kalman-timed": Approach("Kalman filter, timed", Source.KALMAN, 18, 0.44, True),
    "timed": Approach("Timed futures, learning", Source.LEARNING, 12, 0.44, True),
    "oracle-seen": Approach("Oracle: true future of those seen", Source.TRUTH_SEEN, 12, 0.44, True),
    "oracle": Approach("Oracle: true future of everyone", Source.TRUTH, 12, 0.44, True),
}
# Each gets as many trials: every pair of these cautions and spreads.
TRIALS = {
    "present": ((2, 3, 6), (0.55, 0.8)),
    "kalman": ((7, 10, 17), (0.33, 0.44)),
    "frozen": ((7, 10, 17), (0.33, 0.44)),
    "kalman-timed": ((12, 18, 32), (0.33, 0.44)),
    "timed": ((12, 18, 32), (0.33, 0.44)),
}
