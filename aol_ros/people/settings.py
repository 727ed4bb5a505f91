"""What users can say about their detector, their camera and the ground."""

from dataclasses import dataclass

from aol_ros.common.errors import InputError
from aol_ros.common.settings import Settings, setting
from aol_ros.common.sizes import ImageSize

FITS = ("stretch", "letterbox", "letterbox_top_left", "crop", "letterbox_crop")


@dataclass(frozen=True)
class DetectorSettings(Settings):
    classes: tuple[str, ...] = setting(
        ("person", "pedestrian", "0"), "The classes that are people; `all` takes any", live=True
    )
    min_score: float = setting(
        0.0, "Boxes that score less are ignored; 0 takes all", "", (0, 1000), live=True
    )
    ignore_ids: bool = setting(False, "Track the boxes even if they come with usable ids")
    detector_width: int = setting(
        0, "Of the picture that boxes refer to; 0 if that is the image", "px", (0, 65535)
    )
    detector_height: int = setting(0, "0 if that picture is square", "px", (0, 65535))
    detector_fit: str = setting("stretch", "How the image was fitted into it", choices=FITS)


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
class GroundSettings(Settings):
    fixed_frame: str = setting("odom", "The frame of forecasts in metres", live=True)
    base_frames: tuple[str, ...] = setting(
        ("base_footprint", "base_link"),
        "The first of these in TF lies on the ground; failing that, the fixed frame does",
    )
    ignore_frame_id: bool = setting(
        False, "Use camera_info for the boxes even if they name another frame"
    )
    rectified: bool = setting(False, "The detector looks at rectified images")
    person_height: float = setting(1.75, "The mean height of people's boxes", "m", (0.5, 2.5))
