"""The detections in a bag, with what its camera and TF add to them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from aol_ros.common.clock import NS_PER_S, jumped_back, stamp_ns
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import Picture
from aol_ros.messages.detections import frame_id
from aol_ros.messages.sensors import to_calibration, to_camera_step, to_transforms
from aol_ros.messages.types import CAMERA_INFO, CAMERA_MOTION, IMAGES, TRANSFORMS, ZED
from aol_ros.pipeline import Input
from aol_ros.recordings.bags import topics as bag_topics
from aol_ros.recordings.bags.camera import BagCamera
from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.bags.topics import BOXES, POINTS

CAUSES_LISTED = 5


class BagRecording:
    """The pipeline's inputs in the order of their recording. Detections are numbered from 1.

    For metres it also reads TF and any 3D detections. For pixels it reads camera motion.
    Labels need both TF and camera motion. With `pictures` it reads the images in any case.
    """

    def __init__(
        self,
        path: Path,
        topic: str | None = None,
        size: ImageSize | None = None,
        *,
        camera: str | None = None,
        metres: bool = False,
        labels: bool = False,
        pictures: bool = False,
        rectified: bool = False,
    ) -> None:
        self._bag = bag = Bag(path)
        self._metres, self._rectified, self._size = metres, rectified, size
        if metres:
            self._detections = bag_topics.detections_in_metres(bag, topic)
        else:
            self._detections = {bag_topics.detections(bag, topic): (BOXES,)}
        self.topic, boxes = next(iter(self._detections)), [*self._detections][-1]
        needs_lens = metres and BOXES in self._detections[boxes]
        self._camera = found = BagCamera(bag, boxes, size, camera, needs_lens)
        # A ZED's boxes name the camera's body frame, which only TF ties to its calibration.
        needs_tf = metres or labels or self.topic in bag.topics(ZED)
        others = [found.info, *(found.other_infos if needs_lens else [])]
        others += [found.motion or found.images] if labels or not metres else []
        others += [found.images] if pictures else []
        others += bag_topics.transforms(bag, self.topic) if needs_tf else []
        self._others = [each for each in dict.fromkeys(others) if each]
        self._image_header = found.image_header
        self._unreadable: Counter[str] = Counter()

    @property
    def remarks(self) -> list[str]:
        images = (f"{n} images skipped: {cause}" for cause, n in self._unreadable.items())
        return [*self._bag.remarks, *self._camera.remarks, *images]

    def __len__(self) -> int:
        return max(map(self._bag.count, self._detections))

    def __iter__(self) -> Iterator[Input]:
        number, calibrated, latest = 0, False, ("", 0)
        self._unreadable.clear()
        if self._image_header:
            yield self._image_header
        for kind, topic, recorded_ns, message in self._bag.decoded(
            [*self._detections, *self._others]
        ):
            if kind == CAMERA_INFO:
                yield (calibration := to_calibration(message, self._rectified))
                calibrated |= calibration.lens is not None
            elif kind == TRANSFORMS:
                yield from to_transforms(message, static=topic.endswith("_static"))
            elif kind == CAMERA_MOTION:
                yield to_camera_step(message)
            elif kind in IMAGES:
                yield from self._picture(message)
            else:
                stamp = stamp_ns(message)
                # Boxes and depth of one image are one frame.
                if (
                    topic == latest[0]
                    or stamp > latest[1]
                    or jumped_back((stamp - latest[1]) / NS_PER_S)
                ):
                    number, latest = number + 1, (topic, stamp)
                for read in self._detections[topic]:
                    yield replace(read(message, recorded_ns), number=number)
        if self._metres and not (POINTS in self._detections[self.topic] or calibrated):
            raise InputError(
                f"{self._bag.path}: metres need 3D detections or a calibrated CameraInfo;"
                " it has neither"
            )

    def _picture(self, image: Any) -> Iterator[Picture]:
        from aol_ros.messages.images import to_pixels  # OpenCV is loaded only for bags with images

        try:
            pixels = to_pixels(image)
        except ValueError as error:  # the node, too, goes on without it
            listed = str(error) in self._unreadable or len(self._unreadable) < CAUSES_LISTED
            self._unreadable[str(error) if listed else "other causes"] += 1
            return
        scale = pixels.shape[1] / self._size.width if self._size else 1
        yield Picture(stamp_ns(image), pixels, scale, frame_id(image), not self._camera.motion)
