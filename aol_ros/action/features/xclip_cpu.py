"""X-CLIP's frame encoder in 8-bit integers on ONNX Runtime, from the library's own modules."""

from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from aol_ros.action.features.onnx_graph import OnnxGraph

INPUT = "pixels"
ACTIVATION, ACTIVATION_SLOPE = "quick_gelu", np.float32(1.702)
ONE = np.float32(1)
TINY = np.float32(1e-12)  # keeps a row of zeros from being divided by zero


class CpuFrameEncoder:
    def __init__(self, network: Any, threads: int) -> None:
        """`network` is transformers' XCLIPVisionModel."""
        graph = EncoderGraph(network.config, len(network.embeddings.position_embedding.weight))
        tokens = graph.norm(graph.embed(network.embeddings), network.pre_layernorm)
        for layer in network.encoder.layers:
            tokens = graph.encode(tokens, layer)
        pooled = graph.norm(graph.class_tokens(tokens), network.post_layernorm)
        self._session = graph.session([graph.by_frame(tokens), pooled], threads)

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        """All tokens (frames, tokens, width), and the normalised class tokens (frames, width)."""
        return [torch.from_numpy(each) for each in self._session.run(None, {INPUT: pixels.numpy()})]


class EncoderGraph(OnnxGraph):
    """Between its steps, the tokens of all frames are the rows of one matrix."""

    def __init__(self, config: Any, tokens_per_frame: int) -> None:
        super().__init__(INPUT, TensorProto.FLOAT, [None, 3, config.image_size, config.image_size])
        self._count, self._width = tokens_per_frame, config.hidden_size

    def embed(self, embeddings: Any) -> str:
        """In floats, since rounding here would cost as much accuracy as everywhere else."""
        kernel = _array(embeddings.patch_embedding.weight)
        side = kernel.shape[-1]
        across = embeddings.image_size // side
        grid = self.add("Reshape", INPUT, [-1, 3, across, side, across, side])
        patches = self.add("Flatten", self.add("Transpose", grid, perm=[0, 2, 4, 1, 3, 5]), axis=3)
        tokens = self.add("MatMul", patches, kernel.reshape(self._width, -1).T)
        tokens = self.add("Pad", self.by_frame(tokens, extra=-1), [0, 1, 0, 0, 0, 0])
        places = _array(embeddings.position_embedding.weight).copy()
        places[0] += _array(embeddings.class_embedding)
        return self._rows(self.add("Add", tokens, places))

    def encode(self, x: str, layer: Any) -> str:
        # The frames exchange messages, and each one attends to its message as to one more token.
        messages = self.linear(self.class_tokens(x), layer.message_fc)
        messages = self._attend(messages, layer.message_ln, layer.message_attn, [1, -1])
        x = self.add("Concat", self.by_frame(x), self.add("Unsqueeze", messages, [1]), axis=1)
        x = self._attend(self._rows(x), layer.layer_norm1, layer.self_attn, [-1, self._count + 1])
        x = self._rows(self.add("Slice", self.by_frame(x, extra=1), [0], [self._count], [1]))

        hidden = self.linear(self.norm(x, layer.layer_norm2), layer.mlp.fc1)
        gate = self.add("Sigmoid", self.add("Mul", hidden, ACTIVATION_SLOPE))
        return self.add("Add", x, self.linear(self.add("Mul", hidden, gate), layer.mlp.fc2))

    def linear(self, x: str, *layers: nn.Linear) -> str:
        """Their outputs, side by side.

        Each token is rounded to `low + step * levels` in a range of its own, because a few tokens
        are far larger than the rest.
        """
        add = self.add
        counts, units = quantise(np.vstack([_array(layer.weight) for layer in layers]))
        bias = np.hstack([_array(layer.bias) for layer in layers])
        low, high = (add(kind, x, axes=[1]) for kind in ("ReduceMin", "ReduceMax"))
        step = add("Max", add("Div", add("Sub", high, low), np.float32(255)), TINY)
        levels = add("QuantizeLinear", add("Sub", x, low), add("Squeeze", step, [1]), axis=0)
        product = add("MatMulIntegerToFloat", levels, counts.T, ONE, units, domain="com.microsoft")
        # One pass adds both the bias and the product of `low` with the weights.
        terms = np.stack([counts.sum(axis=1) * units, bias]).astype(np.float32)
        return add("Gemm", add("Pad", low, [0, 0, 0, 1], ONE), terms, add("Mul", product, step))

    def norm(self, x: str, layer: nn.LayerNorm) -> str:
        gain, shift = _array(layer.weight), _array(layer.bias)
        return self.add("LayerNormalization", x, gain, shift, axis=-1, epsilon=layer.eps)

    def class_tokens(self, x: str) -> str:
        return self.add("Gather", self.by_frame(x), 0, axis=1)

    def by_frame(self, x: str, extra: int = 0) -> str:
        return self.add("Reshape", x, [-1, self._count + extra, self._width])

    def _attend(self, x: str, norm: nn.LayerNorm, layer: Any, groups: list[int]) -> str:
        """Adds self-attention within each of `groups[0]` groups of `groups[1]` rows."""
        add = self.add
        joined = self.linear(self.norm(x, norm), layer.q_proj, layer.k_proj, layer.v_proj)
        heads = add("Reshape", joined, [*groups, 3, layer.num_heads, layer.head_dim])
        heads = add("Transpose", heads, perm=[2, 0, 3, 1, 4])
        queries, keys, values = (add("Gather", heads, index) for index in range(3))
        scores = add("MatMul", queries, add("Transpose", keys, perm=[0, 1, 3, 2]))
        shares = add("Softmax", add("Mul", scores, np.float32(layer.head_dim**-0.5)))
        mixed = add("Transpose", add("MatMul", shares, values), perm=[0, 2, 1, 3])
        return add("Add", x, self.linear(self._rows(mixed), layer.out_proj))

    def _rows(self, x: str) -> str:
        return self.add("Reshape", x, [-1, self._width])


def quantise(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bytes (outputs, inputs), and for each output the value that one count stands for.

    Processors without VNNI add two neighbouring products in 16 bits. To keep that from overflowing,
    the sum of two neighbouring weights has to fit a byte too.
    """
    pairs = weights[:, :-1:2] + weights[:, 1::2]
    units = np.maximum(np.abs(weights).max(axis=1), np.abs(pairs).max(axis=1)) / 127 + TINY
    return np.rint(weights / units[:, None]).astype(np.int8), units


def _array(weights: Tensor) -> np.ndarray:
    return weights.detach().float().numpy()
