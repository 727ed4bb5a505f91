"""The extractors that `backbone` names, joined into one."""

from typing import Protocol

import numpy as np

from aol_ros.action.features.crops import Region
from aol_ros.action.features.sampling import SampledImage
from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.types import Layout


class Backbone(Protocol):
    layout: Layout
    device: str
    reads_window: bool  # of the sample, and so is too slow for every image

    def scene(self, sample: SampledImage[np.ndarray]) -> np.ndarray:
        """The features of a BGR image."""

    def person(self, sample: SampledImage[np.ndarray], region: Region) -> np.ndarray: ...


class Extractor:
    def __init__(self, settings: ExtractorSettings) -> None:
        self.backbones: list[Backbone] = []
        if settings.backbone != "xclip":
            from aol_ros.action.features.image_extractor import ImageExtractor

            self.backbones.append(ImageExtractor(settings))
        if settings.backbone != "inception":
            from aol_ros.action.features.video_extractor import VideoExtractor

            self.backbones.append(VideoExtractor(settings))
        layouts = [each.layout for each in self.backbones]
        self.layout = Layout(
            "+".join(layout.extractor for layout in layouts),
            tuple(part for layout in layouts for part in layout.parts),
        )
        self.device = self.backbones[0].device
        self.reads_window = any(each.reads_window for each in self.backbones)

    def scene(self, sample: SampledImage[np.ndarray]) -> np.ndarray:
        return np.concatenate([each.scene(sample) for each in self.backbones])

    def person(self, sample: SampledImage[np.ndarray], region: Region) -> np.ndarray:
        return np.concatenate([each.person(sample, region) for each in self.backbones])


def backbone_of(layout: Layout) -> str:
    """The setting that gives features of this layout."""
    windowed = [part.windowed for part in layout.parts]
    return "xclip" if all(windowed) else "both" if any(windowed) else "inception"
