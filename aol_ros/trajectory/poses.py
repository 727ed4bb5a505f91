"""Skeletons, as FPL reads them: COCO's 17 joints and the neck, relative to the box."""

import numpy as np

COCO_JOINTS = 17
POSE_CHANNELS = 2 * (COCO_JOINTS + 1)
SHOULDERS = slice(5, 7)
# After the nose, COCO's joints come in pairs of left and right.
_OTHER_SIDE = np.r_[0, np.arange(1, COCO_JOINTS).reshape(-1, 2)[:, ::-1].ravel(), COCO_JOINTS]
MIRRORED_POSE = (2 * _OTHER_SIDE[:, None] + (0, 1)).ravel()


def relative_poses(keypoints: np.ndarray | None, boxes: np.ndarray) -> np.ndarray:
    """(n, POSE_CHANNELS) in box heights from the box's centre; 0 for a joint that was not found."""
    if keypoints is None:
        return np.zeros((len(boxes), POSE_CHANNELS))
    joints = np.hstack([keypoints, keypoints[:, SHOULDERS].mean(axis=1, keepdims=True)])
    relative = (joints - boxes[:, None, :2]) / boxes[:, None, 3:]
    return np.nan_to_num(relative).clip(-2, 2).reshape(-1, POSE_CHANNELS)
