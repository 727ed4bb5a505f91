"""The last few images to features, by the video network X-CLIP (Ni et al., 2022)."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import layer_norm, normalize

from aol_ros.action.features.crops import Region, cut, middle, whole
from aol_ros.action.features.sampling import SampledImage
from aol_ros.action.features.weights import find_weights
from aol_ros.action.features.xclip_cpu import ACTIVATION, CpuFrameEncoder
from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.types import Layout, Part
from aol_ros.common.devices import choose_device
from aol_ros.common.errors import InputError

VERSION = 1  # raise it whenever the features change, so that older models are refused
WEIGHT = 5.7  # beside the image extractor's parts, which sum to 3.8
MEANS, DEVIATIONS = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


class VideoExtractor:
    reads_window = True

    def __init__(self, settings: ExtractorSettings) -> None:
        self.device = choose_device(settings.device)
        model = load_xclip(settings.xclip)
        torch.set_num_threads(settings.threads)
        fingerprint = sha256(model.visual_projection.weight.detach().float().numpy()).hexdigest()
        self._frames: Callable[[Tensor], Sequence[Tensor]]
        if self.device == "cpu" and model.config.vision_config.hidden_act == ACTIVATION:
            self._frames = CpuFrameEncoder(model.vision_model, settings.threads)
        else:
            self._frames = partial(encode_frames, model.vision_model.to(self.device))
        # Copied, so that they do not keep the whole file of weights in memory.
        self._projection, self._temporal = (
            deepcopy(part).to(self.device) for part in (model.visual_projection, model.mit)
        )
        self._config = model.config.vision_config
        length = 3 * self._config.hidden_size + model.config.projection_dim
        part = Part("video", length, WEIGHT, lasting=False, windowed=True)
        self.layout = Layout(f"xclip.{fingerprint[:8]}.{VERSION}", (part,))

    def scene(self, sample: SampledImage[np.ndarray]) -> np.ndarray:
        """The mean over the whole image and the square in its middle."""
        views = sorted({whole(sample.image), middle(sample.image)})
        return np.mean([self.person(sample, view) for view in views], axis=0)

    @torch.inference_mode()
    def person(self, sample: SampledImage[np.ndarray], region: Region) -> np.ndarray:
        images = [each for each in sample.window if each.shape == sample.image.shape]
        pictures = [cut(each, region, self._config.image_size) for each in (*images, sample.image)]
        everything, tokens = self._frames(to_pixels(pictures).to(self.device))
        patches = everything[:, 1:]
        # The network was made for 8 frames, but only its last stage counts them. Fewer cost less.
        repeated = torch.linspace(0, len(pictures) - 1, self._config.num_frames).round().long()
        parts = (
            self._temporal(self._projection(tokens)[None, repeated]).pooler_output[0],
            tokens.mean(dim=0),
            tokens[-2:].mean(dim=0),
            layer_norm(patches, patches.shape[-1:]).mean(dim=(0, 1)),
        )
        return torch.cat([normalize(part, dim=0) for part in parts]).cpu().numpy()


def load_xclip(source: str) -> Any:
    """transformers' XCLIPModel, in 32-bit floats."""
    try:
        import transformers
    except ModuleNotFoundError as error:
        raise InputError('X-CLIP needs transformers: pip install ".[video]"') from error
    find_weights(source, "xclip", "config.json")
    folder = find_weights(source, "xclip").parent
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.XCLIPModel.from_pretrained(
            folder,
            dtype=torch.float32,
            local_files_only=True,
            use_safetensors=True,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise ValueError("the library would make these weights up")
    except (SafetensorError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{folder}: damaged, or not X-CLIP") from error
    return model


def to_pixels(pictures: Sequence[np.ndarray]) -> Tensor:
    """From BGR bytes to the network's input (frames, 3, side, side)."""
    rgb = np.ascontiguousarray(np.stack(pictures).transpose(0, 3, 1, 2)[:, ::-1])
    return (torch.from_numpy(rgb) / 255 - MEANS) / DEVIATIONS


def encode_frames(network: Any, pixels: Tensor) -> Sequence[Tensor]:
    """What CpuFrameEncoder does, by the library's XCLIPVisionModel."""
    for layer in network.encoder.layers:
        layer.num_frames = len(pixels)
    seen = network(pixel_values=pixels)
    return seen.last_hidden_state, seen.pooler_output
