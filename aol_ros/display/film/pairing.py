"""Finds the image that each frame's detections were made in, whichever was recorded first."""

from collections import deque
from collections.abc import Iterable, Iterator

from aol_ros.common.clock import NS_PER_S, PAUSE_S, SHORTEST_STEP_NS
from aol_ros.display.film.situations import Situation
from aol_ros.geometry.camera_path import Picture
from aol_ros.pipeline import Input

FARTHEST_NS = NS_PER_S // 4  # on an image from further away, boxes would be beside their people
KEPT_IMAGES, KEPT_BYTES = 300, 400_000_000  # two seconds of 1080p at 30 Hz
LONGEST_WAIT = 120  # frames, for an image that is recorded after its detections

Pair = tuple[Situation, Picture | None]


class ImagePairing:
    """`keep_images` reads ahead of `pair`, since the situations are made from what it passes on."""

    def __init__(self) -> None:
        self._images: deque[Picture] = deque()
        self._bytes = 0
        self._has_images = False
        self._inexact = self._unpaired = self._widest_ns = 0

    def keep_images(self, inputs: Iterable[Input]) -> Iterator[Input]:
        for new in inputs:
            if isinstance(new, Picture):
                self._images.append(new)
                self._has_images, self._bytes = True, self._bytes + new.pixels.nbytes
                while len(self._images) > KEPT_IMAGES or self._bytes > KEPT_BYTES:
                    self._drop_oldest()
            yield new

    def pair(self, situations: Iterable[Situation]) -> Iterator[Pair]:
        waiting: deque[Situation] = deque()
        for new in situations:
            waiting.append(new)
            while waiting and (len(waiting) > LONGEST_WAIT or self._has_come(waiting)):
                yield self._with_image(waiting.popleft())
        yield from map(self._with_image, waiting)

    @property
    def remarks(self) -> list[str]:
        found = []
        if self._inexact:
            found.append(
                f"{self._inexact} frames have no image with their stamp, and are drawn on the"
                f" nearest, up to {self._widest_ns / NS_PER_S:.3f} s away"
            )
        if self._unpaired and self._has_images:
            found.append(
                f"{self._unpaired} frames have no image near their stamp, and are drawn on a plain"
                " background"
            )
        return found

    def _has_come(self, waiting: deque[Situation]) -> bool:
        """Whether the images have reached the first that waits, or a later one."""

        def reaches(image: Picture, situation: Situation) -> bool:
            return 0 <= image.stamp_ns - situation.image_stamp_ns < PAUSE_S * NS_PER_S

        images = self._images
        return bool(images) and (
            any(reaches(image, waiting[0]) for image in images)
            or any(reaches(images[-1], situation) for situation in waiting)
        )

    def _with_image(self, situation: Situation) -> Pair:
        gaps = [abs(image.stamp_ns - situation.image_stamp_ns) for image in self._images]
        if not gaps or (gap_ns := min(gaps)) > FARTHEST_NS:
            self._unpaired += 1
            return situation, None
        # Positions from a lidar have stamps of their own, and nothing is drawn on their images.
        if gap_ns >= SHORTEST_STEP_NS and situation.pixels:
            self._inexact, self._widest_ns = self._inexact + 1, max(self._widest_ns, gap_ns)
        for _ in range(gaps.index(gap_ns)):
            self._drop_oldest()
        return situation, self._images[0]

    def _drop_oldest(self) -> None:
        self._bytes -= self._images.popleft().pixels.nbytes
