"""Each node's parameters: those that only it has, and the core's settings."""

from dataclasses import dataclass

from aol_ros.action.settings import BudgetSettings, ExtractorSettings, LabellerSettings
from aol_ros.errors import InputError
from aol_ros.geometry.settings import GroundSettings, ObstacleSettings
from aol_ros.intake.settings import DetectorSettings
from aol_ros.settings import Settings, setting
from aol_ros.trajectory.detections import ImageSize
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
class CameraSettings(Settings):
    image_width: int = setting(0, "Of the camera's images; 0 reads camera_info", "px", (0, 65535))
    image_height: int = setting(0, "Set together with `image_width`", "px", (0, 65535))

    @property
    def size(self) -> ImageSize | None:
        if bool(self.image_width) != bool(self.image_height):
            raise InputError("image_width and image_height must be set together")
        return ImageSize(self.image_width, self.image_height) if self.image_width else None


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
