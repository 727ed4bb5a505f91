"""A tracker's file of boxes, with its video if there is one, as a recording."""

from collections.abc import Collection, Iterator
from itertools import islice, repeat
from pathlib import Path

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import Picture
from aol_ros.geometry.lens import CameraCalibration
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.mot_rows import read_mot
from aol_ros.recordings.tracks.sequences import SeqInfo, is_sequence, read_seqinfo, rows_in
from aol_ros.recordings.tracks.text_rows import within_memory
from aol_ros.recordings.tracks.yolo_labels import labels_folder, read_yolo
from aol_ros.recordings.video import Footage, ImageFolder

START_NS = NS_PER_S  # a stamp of zero means "not set" in ROS
FPS_LIMITS = (0.1, 500)
SAME_FPS = 0.005  # 30 serves for 29.97
# Empty frames are played too, so their number is limited: to this, and so many for each other one.
EMPTY_FRAMES, EMPTY_FRAMES_EACH = 100_000, 1000


class MotRecording:
    """The pipeline's inputs for every frame from the first, also for those with nobody in them.

    A rate or size that is not given comes from the sequence's seqinfo.ini, or else from the video.
    A video whose rate varies gives each frame its time, unless a rate is given.
    `classes` and `box_format` are what the user has said, if anything. `box_size` is that of the
    picture which the boxes refer to, if that is not the image.
    """

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        size: ImageSize | None = None,
        video: Footage | None = None,
        classes: Collection[str] | None = None,
        box_format: str | None = None,
        box_size: ImageSize | None = None,
    ) -> None:
        self._video, self._times = video, None
        self.remarks: list[str] = []
        folder = None if is_sequence(path) else labels_folder(path)
        with rows_in(path) as file, within_memory(path):
            # A file that holds no tracks at all should say so, and not ask for options.
            raw = None if folder else read_mot(file)
            info = read_seqinfo(file) if fps is None or size is None else None
            self._set_camera(path, fps, size, info)
            raw = raw or read_yolo(folder or path, box_size or self.size)
            boxes = raw.people(box_size or self.size, classes, box_format)
        self.rows, self._keypoints, self.has_classes = boxes.rows, boxes.extras, bool(raw.classes)
        self.remarks += boxes.remarks
        self._first = min(1, boxes.first_frame)
        if folder and isinstance(video, ImageFolder) and video.first_number <= boxes.first_frame:
            self._first = video.first_number  # each file is named after its picture
        if video:
            self._check_video(video)
        else:
            self._limit_empty_frames(path)

    def __len__(self) -> int:
        return int(self.rows[-1, 0]) - self._first + 1

    def __iter__(self) -> Iterator[Input]:
        yield CameraCalibration(self.size)
        scale = self._video.size.width / self.size.width if self._video else 1
        for found, image, *_ in islice(self.shots(), len(self)):
            if image is not None:
                yield Picture(found.stamp_ns, image, scale)
            yield found

    def shots(self, drive: KittiDrive | None = None) -> Iterator[Shot]:
        """Each frame's boxes with its image, to the video's end."""
        video, index = self._video, -1
        for index, image in enumerate(video or repeat(None, len(self))):
            shot = Shot(self._detections(index), image)
            if drive:
                transforms = drive.transforms(index, shot.detections.stamp_ns)
                shot = shot._replace(lens=drive.lens(self.size), transforms=transforms)
            yield shot
        if video and (count := index + 1) < len(self):
            raise InputError(
                f"{video.path}: is damaged: only {count} frames can be decoded, and the tracks"
                f" have {len(self)}"
            )

    def _set_camera(
        self, path: Path, given: float | None, size: ImageSize | None, info: SeqInfo | None
    ) -> None:
        video, own = self._video, None
        timeline = video.timeline if video else None
        if video and timeline and timeline.fps:
            own = video.fps
        varies = timeline is not None and timeline.varies
        fps = given or (info.fps if info and not varies else own)
        if known := info or video:
            size = size or known.size
        if fps is None or size is None:
            missing = "--fps F" * (fps is None) + " --size WxH" * (size is None)
            cause = ", for the video does not tell its rate" * bool(video)
            raise InputError(f"{path}: a MOT file needs {missing.strip()}{cause}")
        self.fps, self.size = checked_fps(path, fps), size
        if timeline and varies and not given:
            self._times = timeline.times
            self.remarks.append("the video's rate varies, so its timestamps are used")
        elif own and (varies or abs(fps / own - 1) > SAME_FPS):
            rate = f"varies around {own:.4g}" if varies else f"is {own:.4g}"
            source = "" if given else " as in seqinfo.ini"
            self.remarks.append(f"played at {fps:g} Hz{source}, though the video's rate {rate}")

    def _check_video(self, video: Footage) -> None:
        if not np.isclose(np.divide(*video.size), np.divide(*self.size), rtol=0.02):
            raise InputError(f"{video.path}: is {video.size}, but the tracks are for {self.size}")
        if (count := video.stated_frames) < len(self):
            end = "is cut off" if video.timeline and video.timeline.is_cut_off else "ends"
            raise InputError(
                f"{video.path}: {end} after {count} frames; the tracks have {len(self)}"
            )
        if count > len(self):
            self.remarks.append(
                f"the tracks end after {len(self)} of the video's {count} frames; each of their"
                " frames is taken to be the video's of that number"
            )

    def _limit_empty_frames(self, path: Path) -> None:
        frames = self.rows[:, 0]
        if frames[0] > EMPTY_FRAMES:  # an excerpt of a long run
            self._first = int(frames[0])
        used = 1 + np.count_nonzero(frames[1:] != frames[:-1])
        if len(self) - used > EMPTY_FRAMES + EMPTY_FRAMES_EACH * used:
            raise InputError(
                f"{path}: only {used} of its {len(self)} frames have people in them, and the limit"
                f" is 1 in {EMPTY_FRAMES_EACH}; check that the first column counts frames, or split"
                " the file at its gaps"
            )

    def _detections(self, index: int) -> Detections:
        """As the file has them, at this position from 0. Past the end there are none."""
        number = self._first + index
        span = slice(*np.searchsorted(self.rows[:, 0], [float(number), number + 1.0]))
        rows = np.ascontiguousarray(self.rows[span])
        return Detections(
            stamp_ns=START_NS + self._elapsed_ns(index),
            ids=tuple("" if track < 0 else f"{track:.0f}" for track in rows[:, 1].tolist()),
            boxes=np.hstack([rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]]),
            scores=rows[:, 6],
            keypoints=None if self._keypoints is None else self._keypoints[span].astype(float),
            number=number,
        )

    def _elapsed_ns(self, index: int) -> int:
        if self._times is None:
            return round(index * NS_PER_S / self.fps)
        last = min(index, len(self._times) - 1)
        return round((float(self._times[last]) + (index - last) / self.fps) * NS_PER_S)


def is_folder_of_tracks(path: Path) -> bool:
    """A MOTChallenge sequence or ultralytics' labels, and not a bag with notes in its folder."""
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return False
    return is_sequence(path) or labels_folder(path) is not None


def checked_fps(path: Path, fps: float) -> float:
    if not FPS_LIMITS[0] <= fps <= FPS_LIMITS[1]:
        raise InputError(f"{path}: {fps:g} is not a camera's frame rate; check --fps")
    return fps
