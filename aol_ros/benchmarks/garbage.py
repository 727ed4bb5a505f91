"""What a tracker sends when it has gone wrong: confident tracks that are nothing like people."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.pipeline import Pipeline

KINDS = ("scattering", "jittering", "swinging", "reversing")
BOXES = 20


def garbage(kind: str, fps: float, size: ImageSize, rng: np.random.Generator) -> Iterator[Frame]:
    """All but the first kind move slowly enough to pass for tracks, and so are learned from."""
    return Pipeline(size=size).frames(_boxes(kind, fps, size, rng))


def _boxes(
    kind: str, fps: float, size: ImageSize, rng: np.random.Generator
) -> Iterator[Detections]:
    homes, phases = rng.uniform(0.2, 0.8, (BOXES, 2)) * size, rng.uniform(0, 7, (BOXES, 1))
    heights = rng.uniform(0.1, 0.4, (BOXES, 1)) * size.height
    headings = np.exp(1j * rng.uniform(0, 7, BOXES)).view(float).reshape(-1, 2)
    for frame in count():
        time = frame / fps
        if kind == "scattering":
            offsets = rng.uniform(-5, 5, (BOXES, 2))
        elif kind == "jittering":
            offsets = rng.normal(0, 0.2, (BOXES, 2))
        elif kind == "swinging":
            offsets = 0.5 * headings * np.sin(4 * time + phases)
        else:
            offsets = headings * abs((time / 3 + phases) % 1 - 0.5)
        boxes = np.hstack([homes + offsets * heights, 0.4 * heights, heights])
        ids = tuple(map(str, range(BOXES)))
        yield Detections(round((1 + time) * NS_PER_S), ids, boxes, np.ones(BOXES))
