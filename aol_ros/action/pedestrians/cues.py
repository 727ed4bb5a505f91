"""What the labeller reads of the tracked people. The `people` topic carries all of it."""

from dataclasses import dataclass

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.people.people import People


@dataclass(frozen=True)
class Cues:
    stamp_ns: int
    image_stamp_ns: int
    size: ImageSize | None
    has_odometry: bool
    faces_ahead: bool
    ids: tuple[str, ...]
    serials: np.ndarray  # (n,)
    unseen: np.ndarray  # (n,) seconds
    boxes: np.ndarray  # (n, 4); NaN for someone who was not found in that image
    travels: np.ndarray  # (n, 2) as in People
    jitters: np.ndarray  # (n, 2) likewise
    head_levels: np.ndarray  # (n,) likewise

    @classmethod
    def of(cls, people: People) -> "Cues":
        return cls(
            stamp_ns=people.stamp_ns,
            image_stamp_ns=people.image_stamp_ns,
            size=people.image_size,
            has_odometry=people.has_odometry,
            faces_ahead=people.faces_ahead,
            ids=people.ids,
            serials=people.rows["serial"],
            unseen=people.unseen,
            boxes=np.where(people.in_image[:, None], people.rows["box"], np.nan),
            travels=people.travels,
            jitters=people.jitters,
            head_levels=people.head_levels,
        )
