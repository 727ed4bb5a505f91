"""The network's input: each person's recent past on a fixed time grid, whatever the camera's rate.

A window is a (HISTORY_STEPS + 1, channels) array, oldest point first. Lengths are fractions of
the image's longer side, measured from its centre, so that one network serves every camera.
"""

import numpy as np

from aol_ros.trajectory.detections import ImageSize
from aol_ros.trajectory.tracks import Tracks

STEP_S = 0.1
HISTORY_STEPS = 15
HORIZON_STEPS = 15
PAST_S = np.arange(-HISTORY_STEPS, 1) * STEP_S
AHEAD_S = np.arange(1, HORIZON_STEPS + 1) * STEP_S

BOX = slice(0, 4)  # centre x, centre y, width, height; held still before the first sighting
SEEN = slice(4, 5)  # the share of the step up to this point during which the track existed
CROWD = slice(5, 8)  # other people's mean step (x, y), and how well it is known
NEIGHBOURS = slice(8, 11)  # the same for those close by, who may be walking together
CORNER = slice(11, 13)  # the image's bottom right corner
CHANNELS = 13
X_CHANNELS = (BOX.start, CROWD.start, NEIGHBOURS.start)  # these change sign in a mirror


def make_windows(tracks: Tracks, now: float, columns: np.ndarray, size: ImageSize) -> np.ndarray:
    times = now + PAST_S
    everyone = np.arange(len(tracks.serials))
    corner = np.array(size) / (2 * max(size))
    boxes = tracks.at(times, everyone[:, None])[..., :4] / max(size)
    boxes[..., :2] -= corner
    lived = times.clip(tracks.first_seen[:, None], tracks.last_seen[:, None])
    seen = np.diff(lived, axis=1, prepend=lived[:, :1]) / STEP_S
    steps = np.diff(boxes[..., :2], axis=1, prepend=boxes[:, :1, :2])

    # Distant people barely move in the image by themselves, so they show the camera's rotation.
    latest = boxes[:, -1]
    height = latest[:, 3]
    others = columns[:, None] != everyone
    distant = others / (1 + (height / 0.1) ** 2)
    apart = np.linalg.norm(latest[columns, None, :2] - latest[:, :2], axis=-1)
    depth_apart = np.log(height[columns, None] / height)
    close = others * np.exp(-((apart / height[columns, None]) ** 2) - (depth_apart / 0.25) ** 2)

    windows = np.empty((len(columns), len(times), CHANNELS), dtype=np.float32)
    windows[..., BOX] = boxes[columns]
    windows[..., SEEN] = seen[columns, :, None]
    windows[..., CROWD] = _mean_step(distant, steps, seen)
    windows[..., NEIGHBOURS] = _mean_step(close, steps, seen)
    windows[..., CORNER] = corner
    return windows


def _mean_step(weights: np.ndarray, steps: np.ndarray, seen: np.ndarray) -> np.ndarray:
    support = (weights @ seen)[..., None]
    total = np.tensordot(weights, steps, axes=1)
    return np.concatenate([total / (support + 0.01), support / (support + 0.5)], axis=-1)
