"""The labels, and what each means."""

import numpy as np
from scipy.ndimage import maximum_filter1d

CLASSES = ("standing", "starting", "walking", "running", "stopping", "down")
STANDING, STARTING, WALKING, RUNNING, STOPPING, DOWN = range(len(CLASSES))
MOVING = [WALKING, RUNNING, STOPPING]

STILL_M_PER_S, UNDER_WAY_M_PER_S, RUNNING_M_PER_S = 0.3, 0.6, 2.4
# A start and a stop are called so from this long before they reach their speed.
START_NOTICE_S, STOP_NOTICE_S = 0.6, 1.0
LATELY_S = 1.8
CROSSING_NOTICE_S = 2.1  # 2 s, and JAAD's labels begin up to two frames after its crossing point


def classes_of(speeds: np.ndarray, fps: float) -> np.ndarray:
    """The truth for training, from one person's true speeds. It looks into their future."""
    still, under_way = speeds < STILL_M_PER_S, speeds > UNDER_WAY_M_PER_S
    will_rest = soon(still, STOP_NOTICE_S * fps)
    cases = {
        STARTING: ~under_way
        & soon(under_way, START_NOTICE_S * fps)
        & lately(still, LATELY_S * fps),
        STANDING: still | (will_rest & ~lately(under_way, LATELY_S * fps)),
        STOPPING: will_rest,
        RUNNING: speeds > RUNNING_M_PER_S,
    }
    return np.select(list(cases.values()), list(cases), WALKING)


def soon(flags: np.ndarray, frames: float) -> np.ndarray:
    """Whether the flag is set now, or within so many frames."""
    size = max(1, round(frames)) + 1
    return maximum_filter1d(flags, size, origin=-(size // 2), mode="nearest")


def lately(flags: np.ndarray, frames: float) -> np.ndarray:
    return soon(flags[::-1], frames)[::-1]
