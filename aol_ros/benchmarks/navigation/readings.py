"""The two ways in which the robot reads forecasts: as Nav2 does, or with their times."""

import numpy as np

from aol_ros.benchmarks.navigation.controller import STEP_S, STEPS
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.planar import PlanarPose
from aol_ros.obstacles.cloud import outline_points
from aol_ros.obstacles.costs import HIGHEST_COST, cost_grid, place_grid, risk_bumps
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts, squared_radii

DELAY_S = 0.2  # from the shutter to the controller
# The collision monitor's zone in config/nav2.yaml.
ZONE_AHEAD_M, ZONE_ASIDE_M, SLOWDOWN = (0.2, 0.9), 0.25, 0.6


class GridAndCloud:
    """The grid's cost at the robot's centre, and a slowdown for the cloud's points ahead of it."""

    def __init__(self, forecasts: Forecasts, ground: Ground, settings: ObstacleSettings) -> None:
        self._cell = settings.grid_resolution
        self.corner = place_grid(None, ground.centre, settings)
        self.cells = cost_grid(forecasts, self.corner, settings)
        self._cloud = outline_points(forecasts.present, forecasts, settings, ground)[:, :2]

    def risk(self, places: np.ndarray) -> np.ndarray:
        indices = (places - complex(*self.corner)) / self._cell
        return self.cells[indices.imag.astype(int), indices.real.astype(int)] / HIGHEST_COST

    def slowdown(self, pose: PlanarPose, speed: float) -> float:
        (x, y), (near, far) = pose.inverse.move(self._cloud).T, ZONE_AHEAD_M
        inside = (x > near) & (x < far) & (abs(y) < ZONE_ASIDE_M)
        return SLOWDOWN if speed > 0 and inside.any() else 1.0


class TimedFutures:
    """The risk of each step of a path, from where people will be at that very step."""

    def __init__(self, forecasts: Forecasts, ground: Ground, settings: ObstacleSettings) -> None:
        first = 1 + round(DELAY_S / STEP_S)
        bumps = (each[:, :, first : first + STEPS] for each in risk_bumps(forecasts, settings))
        self._peaks, self._paths, self._spreads = (each[:, :, None].astype("f4") for each in bumps)

    def risk(self, places: np.ndarray) -> np.ndarray:
        points = np.dstack([places.real, places.imag]).astype("f4")
        radii = squared_radii(points - self._paths, self._spreads)
        risks = (self._peaks * np.exp(-radii.clip(max=40) / 2)).sum(axis=1)
        return 1 - (1 - risks.clip(max=1)).prod(axis=0)

    def slowdown(self, pose: PlanarPose, speed: float) -> float:
        return 1.0


Reading = GridAndCloud | TimedFutures
