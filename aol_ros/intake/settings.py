"""What users can say about their detector."""

from dataclasses import dataclass

from aol_ros.settings import Settings, setting

FITS = ("stretch", "letterbox", "letterbox_top_left", "crop")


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
