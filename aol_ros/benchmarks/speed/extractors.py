"""Times the extractors' networks beside the plain way of running them, in 32-bit floats."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from safetensors.numpy import load_file

from aol_ros.action.features.crops import cut, whole
from aol_ros.action.features.inception import FEATURES, SIDE
from aol_ros.action.features.inception_cpu import CpuInception
from aol_ros.action.features.inception_gpu import TorchInception
from aol_ros.action.features.sampling import WINDOW_IMAGES, SampledImage
from aol_ros.action.features.video_extractor import VideoExtractor, load_xclip, to_pixels
from aol_ros.action.features.weights import find_weights
from aol_ros.action.settings import ExtractorSettings
from aol_ros.benchmarks.speed.core import Timing, side_by_side

SETTINGS = ExtractorSettings(device="cpu", threads=1)


def inception(images: Sequence[np.ndarray]) -> Iterator[Timing]:
    weights = load_file(find_weights(SETTINGS.inception))
    ours, eager = CpuInception(weights, SETTINGS.threads), TorchInception(weights, "cpu")
    pictures = _spread(images, 8, SIDE)
    cosine = min(_cosine(ours(each)[:FEATURES], eager(each)[:FEATURES]) for each in pictures)
    times = side_by_side(partial(ours, pictures[0]), partial(eager, pictures[0]))
    remark = f"cosine {cosine:.3f} at least"
    yield Timing("Inception / torch in fp32", times[0], times[1], remark=remark)


def video(images: Sequence[np.ndarray]) -> Iterator[Timing]:
    """Both get the same frames: the library's own number, then the fewer that a node reads."""
    extractor, model = VideoExtractor(SETTINGS), load_xclip(SETTINGS.xclip)
    config = model.config.vision_config

    @torch.inference_mode()
    def library(pictures: Sequence[np.ndarray]) -> np.ndarray:
        return model.get_video_features(to_pixels(pictures)[None]).pooler_output[0].numpy()

    def ours(pictures: Sequence[np.ndarray]) -> np.ndarray:
        sample = SampledImage(0, pictures[-1], None, 1, tuple(pictures[:-1]))
        return extractor.person(sample, whole(sample.image))[: model.config.projection_dim]

    def compare(count: int) -> Timing:
        pictures = _spread(images, count, config.image_size)
        remark = f"cosine {_cosine(ours(pictures), library(pictures)):.3f}"
        times = side_by_side(partial(ours, pictures), partial(library, pictures))
        name = f"X-CLIP, {count} frames / transformers in fp32"
        return Timing(name, times[0], times[1], remark=remark)

    yield compare(config.num_frames)
    # The library takes only the number that it was built for, so it is cut down to the same work.
    for layer in model.vision_model.encoder.layers:
        layer.num_frames = WINDOW_IMAGES
    places = model.mit.position_embedding
    places.data = places.data[:, np.linspace(0, config.num_frames - 1, WINDOW_IMAGES).astype(int)]
    yield compare(WINDOW_IMAGES)


def _spread(images: Sequence[np.ndarray], count: int, side: int) -> list[np.ndarray]:
    chosen = (images[index * len(images) // count] for index in range(count))
    return [cut(image, whole(image), side) for image in chosen]


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
