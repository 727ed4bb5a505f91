"""Images to features: Inception's, and those of the motion since the image before."""

from collections.abc import Callable
from hashlib import sha256

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from aol_ros.action.features import inception, motion
from aol_ros.action.features.crops import Region, busiest, cut, whole
from aol_ros.action.features.sampling import SampledImage
from aol_ros.action.features.weights import find_weights
from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.types import Layout, Part
from aol_ros.common.devices import choose_device
from aol_ros.common.errors import InputError

VERSION = 1  # raise it whenever the features change, so that older models are refused
CLOSE_UP = Part(
    "close_up",
    inception.FEATURES + inception.MID_LEVEL_FEATURES,
    weight=1.5,
    rooted=True,
    lasting=False,
    scene_only=True,
)
PARTS = (
    Part("values", inception.FEATURES, rooted=True, lasting=False),
    Part("mid_level", inception.MID_LEVEL_FEATURES, weight=0.5, rooted=True, lasting=False),
    Part("motion", motion.MOTION_FEATURES, weight=0.8),
    CLOSE_UP,
)


class ImageExtractor:
    reads_window = False

    def __init__(self, settings: ExtractorSettings) -> None:
        self.device = choose_device(settings.device)
        path = find_weights(settings.inception)
        try:
            weights = load_file(path)
            self._inception = _runtime(weights, self.device, settings.threads)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not timm's Inception V3") from error
        fingerprint = sha256(weights["Mixed_7c.branch1x1.conv.weight"].tobytes()).hexdigest()[:8]
        self.layout = Layout(f"inception_v3.{fingerprint}+motion.{VERSION}", PARTS)
        self._flow = motion.OpticalFlow()

    def scene(self, sample: SampledImage[np.ndarray]) -> np.ndarray:
        features, flow = self._describe(sample, whole(sample.image))
        if flow is None:
            return np.r_[features, np.full(CLOSE_UP.length, np.nan, dtype=np.float32)]
        return np.r_[features, self._look(sample.image, busiest(flow, sample.image))]

    def person(self, sample: SampledImage[np.ndarray], region: Region) -> np.ndarray:
        """One person's features. The close-up part is NaN, as the region is already a close-up."""
        features, _ = self._describe(sample, region)
        return np.r_[features, np.full(CLOSE_UP.length, np.nan, dtype=np.float32)]

    def _describe(
        self, sample: SampledImage[np.ndarray], region: Region
    ) -> tuple[np.ndarray, np.ndarray | None]:
        image, earlier = sample.image, sample.earlier
        flow, moves = None, np.full(motion.MOTION_FEATURES, np.nan)
        if earlier is not None and earlier.shape == image.shape:
            now, before = (cut(each, region, motion.SIDE) for each in (image, earlier))
            flow = self._flow(now, before, sample.interval)
            moves = motion.describe_motion(flow, now)
        return np.r_[self._look(image, region), moves.astype(np.float32)], flow

    def _look(self, image: np.ndarray, region: Region) -> np.ndarray:
        return self._inception(cut(image, region, inception.SIDE))


def _runtime(
    weights: dict[str, np.ndarray], device: str, threads: int
) -> Callable[[np.ndarray], np.ndarray]:
    if device == "cpu":
        from aol_ros.action.features.inception_cpu import CpuInception

        return CpuInception(weights, threads)
    from aol_ros.action.features.inception_gpu import TorchInception

    return TorchInception(weights, device)
