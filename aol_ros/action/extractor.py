"""Images to features: Inception's, and those of the motion since the image before."""

from collections.abc import Callable, Sequence
from hashlib import sha256

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from aol_ros.action import inception, motion
from aol_ros.action.crops import Region, cut
from aol_ros.action.features import Layout, Part
from aol_ros.action.inception_weights import find_weights
from aol_ros.action.sampling import Sample
from aol_ros.action.settings import ExtractorSettings
from aol_ros.devices import choose_device
from aol_ros.errors import InputError

VERSION = 1  # raise it with any change that would mislead models trained before
PARTS = (
    Part("values", inception.FEATURES, rooted=True, lasting=False),
    Part("mid_level", inception.MID_LEVEL_FEATURES, weight=0.5, rooted=True, lasting=False),
    Part("motion", motion.MOTION_FEATURES, weight=0.8),
)


class Extractor:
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
        self._motion = motion.MotionDescriptor()

    def __call__(self, sample: Sample[np.ndarray], regions: Sequence[Region]) -> np.ndarray:
        """Features (regions, d) from BGR images."""
        image, earlier = sample.image, sample.earlier
        pictures = np.stack([cut(image, region, inception.SIDE) for region in regions])
        moves = np.full((len(regions), motion.MOTION_FEATURES), np.nan, dtype=np.float32)
        if earlier is not None and earlier.shape == image.shape:
            for row, region in enumerate(regions):
                now, before = (cut(each, region, motion.SIDE) for each in (image, earlier))
                moves[row] = self._motion(now, before, sample.interval)
        return np.hstack([self._inception(pictures[..., ::-1]), moves])


def _runtime(
    weights: dict[str, np.ndarray], device: str, threads: int
) -> Callable[[np.ndarray], np.ndarray]:
    if device == "cpu":
        from aol_ros.action.inception_cpu import CpuInception

        return CpuInception(weights, threads)
    from aol_ros.action.inception_gpu import TorchInception

    return TorchInception(weights, device)
