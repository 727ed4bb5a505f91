"""The last few images to features, by the video network X-CLIP (Ni et al., 2022)."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from torch.nn.functional import layer_norm, normalize

from aol_ros.action.features.crops import Region, cut, middle, whole
from aol_ros.action.features.sampling import SampledImage
from aol_ros.action.features.weights import find_weights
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
        try:
            import transformers
        except ModuleNotFoundError as error:
            raise InputError('X-CLIP needs transformers: pip install ".[video]"') from error
        self.device = choose_device(settings.device)
        find_weights(settings.xclip, "xclip", "config.json")
        folder = find_weights(settings.xclip, "xclip").parent
        transformers.logging.disable_progress_bar()
        try:
            model, report = transformers.XCLIPModel.from_pretrained(
                folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
            if report["missing_keys"]:
                raise ValueError("the library would make these weights up")
        except (SafetensorError, OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{folder}: damaged, or not X-CLIP") from error
        torch.set_num_threads(settings.threads)
        fingerprint = sha256(model.visual_projection.weight.detach().float().numpy()).hexdigest()
        # Half precision gives the same features, and is twice as fast where the processor has it.
        halved = self.device == "cpu" and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
        self._dtype = torch.bfloat16 if halved else torch.float32
        self._frames, self._projection, self._temporal = (
            part.to(self.device, self._dtype).eval()
            for part in (model.vision_model, model.visual_projection, model.mit)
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
        rgb = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).flip(1) / 255
        # The network was made for 8 frames, but only its last stage counts them. Fewer cost less.
        for layer in self._frames.encoder.layers:
            layer.num_frames = len(rgb)
        seen = self._frames(pixel_values=((rgb - MEANS) / DEVIATIONS).to(self.device, self._dtype))
        tokens, patches = seen.pooler_output, seen.last_hidden_state[:, 1:].float()
        repeated = torch.linspace(0, len(rgb) - 1, self._config.num_frames).round().long()
        parts = (
            self._temporal(self._projection(tokens)[None, repeated]).pooler_output[0],
            tokens.mean(dim=0),
            tokens[-2:].mean(dim=0),
            layer_norm(patches, patches.shape[-1:]).mean(dim=(0, 1)),
        )
        return torch.cat([normalize(part.float(), dim=0) for part in parts]).cpu().numpy()
