"""Puts people on the ground in the fixed frame, with TF at the stamp of their image."""

from collections import Counter
from dataclasses import replace

import numpy as np

from aol_ros.common.clock import StreamClock
from aol_ros.common.notices import Notice
from aol_ros.geometry.ego_motion import CameraPose
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections
from aol_ros.people.positions import Positions
from aol_ros.people.ranging import Ranger
from aol_ros.people.settings import GroundSettings
from aol_ros.people.terrain import FLOOR, STREET, UNKNOWN

GUESSED_CAMERA_HEIGHT = 1.0
CAMERA_HEIGHTS = (0.05, 50.0)  # a frame that puts the camera outside these is not on the ground
OPTICAL_AXES = Ground(optical=True).axes
SKYWARD = 0.9


class Locator:
    def __init__(self, settings: GroundSettings, notices: Counter[Notice]) -> None:
        self.settings, self._notices = settings, notices
        self.transforms = TransformBuffer()
        self._clock = StreamClock()
        # By whether TF tells how the camera is mounted.
        self._rangers = {
            True: Ranger([FLOOR, STREET], settings.person_height),
            False: Ranger([UNKNOWN], settings.person_height),
        }
        self._ranged: tuple[Ranger, str] | None = None
        self.lost: str | None = None  # the frame that TF did not place, for the latest message

    def from_boxes(self, people: Detections, lens: Lens) -> Positions:
        """`people` are in the pixels of the lens."""
        stamp_ns = people.stamp_ns
        ground, placement = self.place(lens.frame, stamp_ns, optical=True, source="boxes")
        rotation, above = self._mounting(lens.frame, stamp_ns)
        ranger, above = self._rangers[above is not None], above or GUESSED_CAMERA_HEIGHT
        ground = replace(ground, level=float(placement[2, 3] - above - ranger.terrain.offset))
        if not (self._clock.advance(stamp_ns) and people.ids):
            return Positions(
                stamp_ns, (), np.empty((0, 2)), np.empty(0), placement[:2, 3], ground=ground
            )

        if self._ranged != (ranger, ground.frame):
            self._ranged = ranger, ground.frame
            ranger.forget_places()
        (xx, xy), (yx, yy) = (placement[:3, :3] @ rotation.T)[:2, :2]
        heading = np.exp(1j * np.arctan2(yx - xy, xx + yy))
        if rotation[2, 2] > SKYWARD:  # as from simulators that name the camera's body frame
            rotation = rotation @ OPTICAL_AXES.T
        view = CameraPose(rotation, above, complex(*placement[:2, 3]), heading)
        with np.errstate(invalid="ignore"):  # NaN stands for the past that a newcomer lacks
            fixes, extrapolated = ranger(self._clock.time, people, lens, view)
        scores, sensor = (
            self.learnable(np.where(extrapolated, UNTRUSTED_SCORE, people.scores)),
            placement[:2, 3],
        )
        return Positions(
            stamp_ns, people.ids, scores=scores, sensor=sensor, ground=ground, **fixes._asdict()
        )

    def place(
        self, frame: str, stamp_ns: int, optical: bool, source: str
    ) -> tuple[Ground, np.ndarray]:
        """The plane to work in, and (4, 4) from `frame` to that plane's axes."""
        fixed = self.settings.fixed_frame.lstrip("/")
        placement = self.transforms.lookup(fixed, frame, stamp_ns)
        self.lost = frame if placement is None else None
        if placement is not None and frame != fixed:
            return Ground(fixed, centre=tuple(placement[:2, 3]), source=source), placement
        if placement is None:
            self._notices[Notice.NO_TF] += 1
        ground, placement = Ground(frame, optical, source=source), np.eye(4)
        placement[:3, :3] = ground.axes.T
        return ground, placement

    def learnable(self, scores: np.ndarray) -> np.ndarray:
        """Without TF the robot's own motion would be learned as the people's."""
        return scores if self.lost is None else np.full(len(scores), UNTRUSTED_SCORE)

    def floor(self, frame: str, stamp_ns: int, placement: np.ndarray) -> float:
        """The height of the ground in the plane's axes, for a frame that `place` has placed."""
        on_ground = frame in (self.settings.fixed_frame, *self.settings.base_frames)
        above = 0 if on_ground else self._mounting(frame, stamp_ns)[1] or GUESSED_CAMERA_HEIGHT
        return float(placement[2, 3] - above)

    def _mounting(self, frame: str, stamp_ns: int) -> tuple[np.ndarray, float | None]:
        """The camera's rotation, and its height above the ground if TF tells."""
        for base in (*self.settings.base_frames, self.settings.fixed_frame):
            pose = self.transforms.lookup(base.lstrip("/"), frame, stamp_ns)
            if pose is not None and base.lstrip("/") != frame:
                plausible = CAMERA_HEIGHTS[0] < pose[2, 3] < CAMERA_HEIGHTS[1]
                return pose[:3, :3], pose[2, 3] if plausible else None
        return OPTICAL_AXES.T, None
