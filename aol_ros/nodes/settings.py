"""Each node's parameters: those that only it has, and the core's settings."""

from dataclasses import dataclass

from aol_ros.action.settings import BudgetSettings, ExtractorSettings, LabellerSettings
from aol_ros.errors import InputError
from aol_ros.settings import Settings, setting
from aol_ros.trajectory.detections import ImageSize
from aol_ros.trajectory.settings import ForecasterSettings


@dataclass(frozen=True)
class CameraSettings(Settings):
    image_width: int = setting(0, "Of the detector's images; 0 reads camera_info", "px", (0, 65535))
    image_height: int = setting(0, "Set together with `image_width`", "px", (0, 65535))

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.image_width) != bool(self.image_height):
            raise InputError("image_width and image_height must be set together")

    @property
    def size(self) -> ImageSize | None:
        return ImageSize(self.image_width, self.image_height) if self.image_width else None


@dataclass(frozen=True)
class ImageSettings(Settings):
    compressed: bool = setting(False, "Read image/compressed even where raw images are published")


@dataclass(frozen=True)
class VisualizerSettings(Settings):
    slop: float = setting(0.01, "Stamps closer than this are the same frame", "s", (0.001, 1))
    queue_size: int = setting(30, "Images kept while their predictions are awaited", "", (1, 300))


PARAMETERS: dict[str, tuple[type[Settings], ...]] = {
    "predictor": (CameraSettings, ForecasterSettings),
    "camera_motion": (ImageSettings,),
    "features": (ImageSettings, ExtractorSettings, BudgetSettings),
    "action": (LabellerSettings,),
    "visualizer": (
        ImageSettings,
        VisualizerSettings,
    ),
}
