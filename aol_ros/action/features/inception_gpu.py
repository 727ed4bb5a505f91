"""Inception V3 in floating point on torch, for a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from aol_ros.action.features.inception import Convolution, inception


class FxBuilder:
    """Records the operations once, so that weights are folded and moved to the device once."""

    def __init__(self) -> None:
        self.graph = fx.Graph()
        self.layers: dict[str, nn.Module] = {}

    def convolve(self, x: fx.Node, layer: Convolution) -> fx.Node:
        outputs, inputs, height, width = layer.kernel.shape
        module = nn.Conv2d(inputs, outputs, (height, width), layer.stride, layer.padding)
        module.load_state_dict({"weight": Tensor(layer.kernel), "bias": Tensor(layer.bias)})
        self.layers[layer.name] = module
        return self.call(torch.relu_, self.graph.call_module(layer.name, (x,)))

    def max_pool(self, x: fx.Node) -> fx.Node:
        return self.call(functional.max_pool2d, x, 3, 2)

    def average_pool(self, x: fx.Node) -> fx.Node:
        return self.call(functional.avg_pool2d, x, 3, 1, 1)

    def concatenate(self, branches: list[fx.Node]) -> fx.Node:
        return self.call(torch.cat, branches, 1)

    def call(self, function: Callable[..., Tensor], *arguments: fx.node.Argument) -> fx.Node:
        return self.graph.call_function(function, arguments)


class TorchInception:
    def __init__(self, weights: dict[str, np.ndarray], device: str) -> None:
        recorder = FxBuilder()
        maps = inception(recorder, weights, recorder.graph.placeholder("x"))
        recorder.graph.output(maps)
        self._network = fx.GraphModule(recorder.layers, recorder.graph).to(device)
        self._device = device

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Features (2048 + 768,) of BGR bytes (299, 299, 3)."""
        with torch.inference_mode():
            rgb = torch.tensor(picture[None, ..., ::-1].copy(), device=self._device)
            maps = self._network(rgb.permute(0, 3, 1, 2) / 127.5 - 1)
            return np.hstack([found.mean(dim=(2, 3)).cpu() for found in maps])[0]
