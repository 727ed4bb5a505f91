"""Inception V3 in 8-bit integers on ONNX Runtime."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from onnx import TensorProto

from aol_ros.action.features.inception import SIDE, Convolution, inception
from aol_ros.action.features.onnx_graph import OnnxGraph

INPUT = "rgba"
CHANNEL_GROUP = 4  # the quick convolution needs a multiple of this, so pixels get an unused channel
# How many standard deviations above its mean a channel may go before it clips. Late layers need
# more, because their activations are rare but large. The ranges come from batch norm's statistics,
# so quantising needs no calibration images.
HEADROOM = {"Conv2d": 5, "Mixed_5": 5, "Mixed_6": 7, "Mixed_7c": 16, "Mixed_7": 7}


class Quantised(NamedTuple):
    name: str
    unit: np.ndarray  # per channel, the value that one count stands for
    zero: int = 0  # the count that stands for 0; only pixels have another


class InceptionGraph(OnnxGraph):
    """Each channel's unit is folded into the next kernel, so ONNX sees a scale of 1 throughout."""

    def convolve(self, x: Quantised, layer: Convolution) -> Quantised:
        headroom = next(k for prefix, k in HEADROOM.items() if layer.name.startswith(prefix))
        unit = (layer.mean.clip(min=0) + headroom * layer.deviation + 1e-3) / 255
        kernel = layer.kernel * x.unit[:, None, None] / unit[:, None, None, None]
        bias = layer.bias / unit
        # The first layer gets 7-bit weights. Pixels use all 8 bits, so larger weights would
        # overflow the 16-bit sums of processors without VNNI.
        levels = 63 if x.zero else 127
        scale = np.maximum(
            np.abs(kernel).max(axis=(1, 2, 3)) / levels, np.abs(bias) / 2**30 + 1e-12
        )
        counts = (kernel / scale[:, None, None, None]).round()
        counts = np.pad(counts, [(0, 0), (0, -len(x.unit) % CHANNEL_GROUP), (0, 0), (0, 0)])
        shape = {"strides": [layer.stride] * 2, "pads": 2 * layer.padding}
        return Quantised(self._filter(x, counts, scale, (bias / scale).round(), **shape), unit)

    def max_pool(self, x: Quantised) -> Quantised:
        return Quantised(self.add("MaxPool", x.name, kernel_shape=[3, 3], strides=[2, 2]), x.unit)

    def average_pool(self, x: Quantised) -> Quantised:
        count = len(x.unit)
        box = np.ones((count, 1, 3, 3)), np.full(count, 1 / 9), np.zeros(count)
        return Quantised(self._filter(x, *box, pads=[1] * 4, group=count), x.unit)

    def concatenate(self, branches: list[Quantised]) -> Quantised:
        names, units, _ = zip(*branches, strict=True)
        return Quantised(self.add("Concat", *names, axis=1), np.concatenate(units))

    def average(self, x: Quantised) -> str:
        counts = self.add("Cast", x.name, to=TensorProto.FLOAT)
        mean = self.add("ReduceMean", counts, axes=[2, 3], keepdims=0)
        return self.add("Mul", mean, x.unit.astype(np.float32))

    def _filter(
        self, x: Quantised, kernel: np.ndarray, scale: np.ndarray, bias: np.ndarray, **shape: Any
    ) -> str:
        """A quantised convolution. Its unsigned output clips at zero, which acts as the ReLU."""
        source = x.name, np.float32(1), np.uint8(x.zero)
        weights = kernel.astype(np.int8), scale.astype(np.float32), np.zeros(len(scale), np.int8)
        output = np.float32(1), np.uint8(0)
        return self.add("QLinearConv", *source, *weights, *output, bias.astype(np.int32), **shape)


class CpuInception:
    def __init__(self, weights: dict[str, np.ndarray], threads: int) -> None:
        graph = InceptionGraph(INPUT, TensorProto.UINT8, [1, SIDE, SIDE, CHANNEL_GROUP])
        # This costs nothing: ONNX Runtime works with the channels last, and cancels it.
        planes = graph.add("Transpose", INPUT, perm=[0, 3, 1, 2])
        maps = inception(graph, weights, Quantised(planes, np.full(3, 1 / 127.5), zero=128))
        output = graph.add("Concat", *map(graph.average, maps), axis=1)
        self._session = graph.session([output], threads)

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Features (2048 + 768,) of BGR bytes (299, 299, 3)."""
        pixels = cv2.cvtColor(picture, cv2.COLOR_BGR2RGBA)
        return self._session.run(None, {INPUT: pixels[None]})[0][0]
