"""Follows boxes that have no id, with trackforge's ByteTrack."""

import numpy as np
from trackforge import BYTETRACK

MEMORY_FRAMES = 15
MIN_OVERLAP = 0.2
# Widened boxes still overlap when someone thin crosses fast, or the camera is slow.
MARGIN = 0.1  # box heights


class Tracker:
    """Only its matching is used. The boxes stay the detector's: none is smoothed or made up."""

    def __init__(self) -> None:
        # Scores are left to `min_score`, for their scale differs from one detector to the next.
        self._tracker = BYTETRACK(0.5, MEMORY_FRAMES, 1 - MIN_OVERLAP, 0.5)

    def __call__(self, boxes: np.ndarray) -> list[int]:
        """Each box's track. A box that continues none starts one."""
        sizes = boxes[:, 2:] + 2 * MARGIN * boxes[:, 3:]
        rectangles = np.hstack([boxes[:, :2] - sizes / 2, sizes]).tolist()
        tracks = self._tracker.update([(rectangle, 1.0, 0) for rectangle in rectangles])
        numbers = {row: number for number, *_, row in tracks}
        return [numbers[row] for row in range(len(boxes))]
