"""Each node's parameters: those that only it has, and the core's settings."""

from dataclasses import dataclass

from aol_ros.action.settings import BudgetSettings, ExtractorSettings, LabellerSettings
from aol_ros.common.settings import Settings, setting
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.people.settings import CameraSettings, DetectorSettings, GroundSettings
from aol_ros.trajectory.settings import ForecasterSettings


@dataclass(frozen=True)
class NodeSettings(Settings):
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")
    max_delay: float = setting(
        0.2,
        "A backlog that would take longer is dropped for the newest",
        "s",
        (0.01, 60),
        live=True,
    )


@dataclass(frozen=True)
class StateSettings(Settings):
    state_file: str = setting("", "Where what is learned is kept between runs; empty keeps nothing")
    save_period: float = setting(300.0, "Time between saves", "s", (0.1, 86400), live=True)


@dataclass(frozen=True)
class ImageSettings(Settings):
    compressed: bool = setting(
        False, "Read image/compressed even where raw images are published", live=True
    )


@dataclass(frozen=True)
class VisualizerSettings(Settings):
    slop: float = setting(
        0.01, "Stamps closer than this are the same frame", "s", (0.001, 1), live=True
    )
    queue_size: int = setting(
        30, "Images kept while their predictions are awaited", "", (1, 300), live=True
    )


PARAMETERS: dict[str, tuple[type[Settings], ...]] = {
    "predictor": (
        NodeSettings,
        DetectorSettings,
        CameraSettings,
        ImageSettings,
        GroundSettings,
        ObstacleSettings,
        ForecasterSettings,
        StateSettings,
    ),
    "camera_motion": (NodeSettings, DetectorSettings, ImageSettings),
    "features": (NodeSettings, DetectorSettings, ImageSettings, ExtractorSettings, BudgetSettings),
    "action": (NodeSettings, LabellerSettings),
    "visualizer": (NodeSettings, ImageSettings, VisualizerSettings),
}
