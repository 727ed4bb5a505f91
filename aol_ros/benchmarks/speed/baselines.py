"""The obvious ways of doing what the product does, to measure its speed against."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import CameraStep, Picture
from aol_ros.trajectory.learning.master import Weights
from aol_ros.trajectory.networks.lstm import GATE_ORDER, encode


class PapersLoop:
    """Each member is one of torch's own LSTMs, and is asked about one person at a time."""

    def __init__(self, members: Sequence[Weights]) -> None:
        self._members = []
        for weights in members:
            gates = {
                k: v.unflatten(0, (4, -1))[GATE_ORDER].flatten(0, 1) for k, v in weights.items()
            }
            lstm = nn.LSTM(9, weights["head.weight"].shape[1], batch_first=True)
            lstm.load_state_dict(
                {
                    "weight_ih_l0": gates["from_input.weight"],
                    "bias_ih_l0": gates["from_input.bias"],
                    "weight_hh_l0": gates["from_hidden.weight"],
                    "bias_hh_l0": 0 * gates["from_input.bias"],
                }
            )
            self._members.append((lstm, weights["head.weight"], weights["head.bias"]))

    @torch.no_grad()
    def __call__(self, windows: np.ndarray) -> np.ndarray:
        offsets = []
        for window in torch.from_numpy(windows):
            inputs, unit = encode(window[None])
            for lstm, *head in self._members:
                steps = nn.functional.linear(lstm(inputs)[0][0, -1], *head)
                offsets.append((steps.view(-1, 4).cumsum(dim=0) * unit[0]).numpy())
        return np.reshape(offsets, (len(windows), len(self._members), -1, 4)).swapaxes(0, 1)


class FullSizeMotion(MotionEstimator):
    """Sparse optical flow and RANSAC on the whole image, with the settings usual in trackers."""

    def measure(self, picture: Picture, boxes: np.ndarray, boxes_ns: int) -> CameraStep | None:
        stamp_ns, grey = picture.stamp_ns, cv2.cvtColor(picture.pixels, cv2.COLOR_BGR2GRAY)
        before, self._before = self._before, (stamp_ns, grey)
        if not before:
            return None
        starts = cv2.goodFeaturesToTrack(before[1], 1000, qualityLevel=0.01, minDistance=1)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(before[1], grey, starts, starts.copy())
        affine, _ = cv2.estimateAffinePartial2D(starts[found == 1], ends[found == 1])
        return CameraStep(before[0], stamp_ns, affine, ImageSize(*grey.shape[::-1]))
