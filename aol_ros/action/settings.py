"""What users can tune in the feature extractor and the labeller."""

from dataclasses import dataclass

from aol_ros.common.settings import Settings, setting


@dataclass(frozen=True)
class ExtractorSettings(Settings):
    backbone: str = setting(
        "inception",
        "The image network with optical flow, the slower video network, or both",
        choices=("inception", "xclip", "both"),
    )
    inception: str = setting(
        "timm/inception_v3.tv_in1k",
        "A model's name on huggingface.co, or a folder that holds its model.safetensors",
    )
    xclip: str = setting(
        "microsoft/xclip-base-patch32", "The same for X-CLIP, whose folder needs config.json too"
    )
    device: str = setting("auto", "Where they run", choices=("auto", "cpu", "cuda"))
    threads: int = setting(1, "Cores that they may use on a CPU", limits=(1, 256))


@dataclass(frozen=True)
class BudgetSettings(Settings):
    max_people: int = setting(
        2, "People described per image, taking turns; 0 ignores detections", limits=(0, 64)
    )
    min_height: int = setting(64, "Smaller people are passed over", "px", (8, 10000))


@dataclass(frozen=True)
class LabellerSettings(Settings):
    model: str = setting(
        "",
        "Empty for pedestrian labels; `jhmdb` for film actions; or a file from `aol train action`",
    )
    threshold: float = setting(
        0.0, "Probability that a label needs; 0 takes the model's own", limits=(0, 1), live=True
    )
    max_gap: float = setting(
        1.5, "A subject without features for longer is forgotten", "s", (0.1, 60), live=True
    )
