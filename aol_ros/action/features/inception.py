"""Inception V3 up to its 2048 features, written once for every runtime."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

SIDE = 299
FEATURES = 2048
MID_LEVEL_FEATURES = 768
BATCH_NORM_EPSILON = 1e-3

T = TypeVar("T")


@dataclass(frozen=True)
class Convolution:
    """A convolution with its batch norm folded in; a ReLU follows."""

    name: str
    kernel: np.ndarray
    bias: np.ndarray
    stride: int
    padding: tuple[int, int]
    mean: np.ndarray  # of each channel before the ReLU, as batch norm recorded it on ImageNet
    deviation: np.ndarray


class Operations(Protocol[T]):
    def convolve(self, x: T, layer: Convolution) -> T: ...

    def max_pool(self, x: T) -> T:
        """3x3 with stride 2."""

    def average_pool(self, x: T) -> T:
        """3x3 with stride 1, padded with zeros."""

    def concatenate(self, branches: list[T]) -> T: ...


def fold(weights: dict[str, np.ndarray], layer: str) -> Convolution:
    """`layer` is its name in the weights, then "/" for stride 2 or "!" for no padding."""
    name = layer.rstrip("/!")
    kernel = weights[f"{name}.conv.weight"]
    gain, shift, mean, variance = (
        weights[f"{name}.bn.{key}"] for key in ("weight", "bias", "running_mean", "running_var")
    )
    gain = gain / np.sqrt(variance + BATCH_NORM_EPSILON)
    return Convolution(
        name=name,
        kernel=kernel * gain[:, None, None, None],
        bias=shift - gain * mean,
        stride=2 if layer.endswith("/") else 1,
        padding=(kernel.shape[2] // 2, kernel.shape[3] // 2) if layer == name else (0, 0),
        mean=shift,
        deviation=np.abs(gain) * np.sqrt(variance),
    )


def inception(ops: Operations[T], weights: dict[str, np.ndarray], x: T) -> list[T]:
    """From RGB in [-1, 1] to the last feature map and the mid-level one, before their averages."""
    prefix, maps = "Conv2d_", {}

    def chain(x: T, layers: str) -> T:
        for layer in layers.split():
            x = ops.convolve(x, fold(weights, prefix + layer))
        return x

    x = ops.max_pool(chain(x, "1a_3x3/ 2a_3x3! 2b_3x3"))
    x = ops.max_pool(chain(x, "3b_1x1 4a_3x3!"))
    for block in ("5b", "5c", "5d", "6a", "6b", "6c", "6d", "6e", "7a", "7b", "7c"):
        prefix = f"Mixed_{block}.branch"
        if block == "6a":
            branches = [chain(x, "3x3/"), chain(x, "3x3dbl_1 3x3dbl_2 3x3dbl_3/")]
        elif block == "7a":
            branches = [chain(x, "3x3_1 3x3_2/"), chain(x, "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4/")]
        elif block[0] == "5":
            branches = [chain(x, "5x5_1 5x5_2"), chain(x, "3x3dbl_1 3x3dbl_2 3x3dbl_3")]
        elif block[0] == "6":
            double = "7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5"
            branches = [chain(x, "7x7_1 7x7_2 7x7_3"), chain(x, double)]
        else:
            short, long = chain(x, "3x3_1"), chain(x, "3x3dbl_1 3x3dbl_2")
            branches = [chain(short, "3x3_2a"), chain(short, "3x3_2b")]
            branches += [chain(long, "3x3dbl_3a"), chain(long, "3x3dbl_3b")]
        if block in ("6a", "7a"):  # these halve the grid
            x = ops.concatenate([*branches, ops.max_pool(x)])
        else:
            x = ops.concatenate([chain(x, "1x1"), *branches, chain(ops.average_pool(x), "_pool")])
        maps[block] = x
    return [maps["7c"], maps["6e"]]
