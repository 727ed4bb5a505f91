"""What users can say about their robot and its ground."""

from dataclasses import dataclass

from aol_ros.settings import Settings, setting


@dataclass(frozen=True)
class GroundSettings(Settings):
    fixed_frame: str = setting("odom", "The frame of forecasts in metres", live=True)
    base_frames: tuple[str, ...] = setting(
        ("base_footprint", "base_link"),
        "The first of these in TF lies on the ground; failing that, the fixed frame does",
    )
    rectified: bool = setting(False, "The detector looks at rectified images")
    person_height: float = setting(1.75, "The mean height of people's boxes", "m", (0.5, 2.5))


@dataclass(frozen=True)
class ObstacleSettings(Settings):
    person_radius: float = setting(
        0.3, "Of a person in the cloud and the grid", "m", (0.05, 2), live=True
    )
    cloud_horizon: float = setting(1.0, "How far ahead the cloud reaches", "s", (0, 4.8), live=True)
    grid_horizon: float = setting(3.0, "How far ahead the grid reaches", "s", (0, 4.8), live=True)
    grid_resolution: float = setting(0.1, "The side of a cell", "m", (0.02, 1), live=True)
    grid_cells: int = setting(120, "Along each side, around the camera", "", (10, 1000), live=True)
