"""Inception V3 in 8-bit integers on ONNX Runtime."""

import os
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from aol_ros.action.features.inception import SIDE, Convolution, inception

INPUT = "rgb"
# How many standard deviations above its mean a channel may go before it clips. Late layers need
# more, because their activations are rare but large. The ranges come from batch norm's statistics,
# so quantising needs no calibration images.
HEADROOM = {"Conv2d": 5, "Mixed_5": 5, "Mixed_6": 7, "Mixed_7c": 16, "Mixed_7": 7}


class Quantised(NamedTuple):
    name: str
    unit: np.ndarray  # per channel, the value that one count stands for


class OnnxBuilder:
    """Each channel's unit is folded into the next kernel, so ONNX sees a scale of 1 throughout."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def convolve(self, x: Quantised, layer: Convolution) -> Quantised:
        headroom = next(k for prefix, k in HEADROOM.items() if layer.name.startswith(prefix))
        unit = (layer.mean.clip(min=0) + headroom * layer.deviation + 1e-3) / 255
        kernel = layer.kernel * x.unit[:, None, None] / unit[:, None, None, None]
        bias = layer.bias / unit
        # The first layer gets 7-bit weights. Pixels use all 8 bits, so larger weights would
        # overflow the 16-bit sums of processors without VNNI.
        levels = 63 if x.name == INPUT else 127
        scale = np.maximum(
            np.abs(kernel).max(axis=(1, 2, 3)) / levels, np.abs(bias) / 2**30 + 1e-12
        )
        counts = (kernel / scale[:, None, None, None]).round()
        shape = {"strides": [layer.stride] * 2, "pads": 2 * layer.padding}
        return Quantised(self._filter(x, counts, scale, (bias / scale).round(), **shape), unit)

    def max_pool(self, x: Quantised) -> Quantised:
        return Quantised(self.add("MaxPool", x.name, kernel_shape=[3, 3], strides=[2, 2]), x.unit)

    def average_pool(self, x: Quantised) -> Quantised:
        count = len(x.unit)
        box = np.ones((count, 1, 3, 3)), np.full(count, 1 / 9), np.zeros(count)
        return Quantised(self._filter(x, *box, pads=[1] * 4, group=count), x.unit)

    def concatenate(self, branches: list[Quantised]) -> Quantised:
        names, units = zip(*branches, strict=True)
        return Quantised(self.add("Concat", *names, axis=1), np.concatenate(units))

    def average(self, x: Quantised) -> str:
        counts = self.add("Cast", x.name, to=TensorProto.FLOAT)
        mean = self.add("ReduceMean", counts, axes=[2, 3], keepdims=0)
        return self.add("Mul", mean, x.unit.astype(np.float32))

    def _filter(
        self, x: Quantised, kernel: np.ndarray, scale: np.ndarray, bias: np.ndarray, **shape: Any
    ) -> str:
        """A quantised convolution. Its unsigned output clips at zero, which acts as the ReLU."""
        source = x.name, np.float32(1), np.uint8(128 if x.name == INPUT else 0)
        weights = kernel.astype(np.int8), scale.astype(np.float32), np.zeros(len(scale), np.int8)
        output = np.float32(1), np.uint8(0)
        return self.add("QLinearConv", *source, *weights, *output, bias.astype(np.int32), **shape)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class CpuInception:
    def __init__(self, weights: dict[str, np.ndarray], threads: int) -> None:
        # ONNX Runtime reports to Microsoft unless this is set before it is loaded.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        graph = OnnxBuilder()
        maps = inception(graph, weights, Quantised(INPUT, np.full(3, 1 / 127.5)))
        output = graph.add("Concat", *map(graph.average, maps), axis=1)
        ends = (
            [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [1, 3, SIDE, SIDE])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        )
        model = helper.make_model(
            helper.make_graph(graph.nodes, "inception_v3", *ends, graph.constants),
            opset_imports=[helper.make_opsetid("", 13)],
            ir_version=8,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """Features (n, 2048 + 768) of RGB bytes (n, 299, 299, 3)."""
        planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2))
        return np.concatenate([self._session.run(None, {INPUT: x[None]})[0] for x in planes])
