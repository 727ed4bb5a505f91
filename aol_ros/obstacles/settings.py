"""What users can tune in the cloud and the grid."""

from dataclasses import dataclass

from aol_ros.common.settings import Settings, setting


@dataclass(frozen=True)
class ObstacleSettings(Settings):
    person_radius: float = setting(
        0.3, "Of a person in the cloud and the grid", "m", (0.05, 2), live=True
    )
    robot_radius: float = setting(
        0.25, "The grid's costs reach farther from people by this", "m", (0, 5), live=True
    )
    cloud_horizon: float = setting(1.0, "How far ahead the cloud reaches", "s", (0, 4.8), live=True)
    cloud_probability: float = setting(
        0.1, "A future that is less likely is left out of the cloud", "", (0, 1), live=True
    )
    grid_horizon: float = setting(4.8, "How far ahead the grid reaches", "s", (0, 4.8), live=True)
    grid_resolution: float = setting(0.1, "The side of a cell", "m", (0.02, 1), live=True)
    grid_cells: int = setting(160, "Along each side, around the robot", "", (10, 1000), live=True)
