"""Puts the camera's picture and the view from above together, in frames of one size."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.display.colours import BACKDROP
from aol_ros.display.drawing import scale_of
from aol_ros.display.film.pairing import LONGEST_WAIT, Pair
from aol_ros.display.film.situations import Situation
from aol_ros.display.film.top_view import TopView
from aol_ros.display.overlay import draw_overlay
from aol_ros.geometry.camera_path import Picture
from aol_ros.trajectory.forecasts import Forecasts

# The picture's longer side. Text needs the least, and players may refuse over 4096 in all.
SIDES_PX, SIDES_WITH_GROUND_PX = (320, 3840), (960, 1920)
PANORAMA = 2.2  # of width to height; a wider picture has the view from above below it
ALONE = ImageSize(1280, 720)  # the view from above, where there is no camera
NOBODY = Forecasts.none(0)


class Montage:
    """`camera` is the size of the images, if there are any, or else of what the boxes refer to."""

    def __init__(self, camera: ImageSize | None, ground: bool) -> None:
        self._blank: np.ndarray | None = None
        self._axis, above = 1, ALONE
        self.size, scale = above, 1.0
        if camera:
            side = int(np.clip(max(camera), *(SIDES_WITH_GROUND_PX if ground else SIDES_PX)))
            width, height = (max(1, round(each * side / max(camera))) for each in camera)
            self._blank = np.full((height, width, 3), BACKDROP, np.uint8)
            self.size, scale = ImageSize(width, height), scale_of(width, height)
            if ground and width > PANORAMA * height:
                self._axis, above = 0, ImageSize(width, width * 3 // 5)
                self.size = ImageSize(width, height + above.height)
            elif ground:
                above = ImageSize(max(height, ALONE.height), height)
                self.size = ImageSize(width + above.width, height)
        self._top_view = TopView(above, scale) if ground else None
        self._image_size: np.ndarray | None = None  # of the latest

    @classmethod
    def for_pairs(cls, pairs: Iterator[Pair], ground: bool) -> tuple["Montage", Iterator[Pair]]:
        """Reads up to the first image, for its size. Returns all the pairs again."""
        opening, camera = [], None
        for situation, picture in pairs:
            opening.append((situation, picture))
            if picture:
                camera = ImageSize(*picture.pixels.shape[1::-1])
            elif situation.pixels:
                camera = situation.pixels.frame.size
            if picture or len(opening) > LONGEST_WAIT:
                break
        return cls(camera, ground), chain(opening, pairs)

    def draw(self, situation: Situation, picture: Picture | None) -> np.ndarray:
        parts, status = [], f"frame {situation.people.number}"
        if self._blank is not None:
            image = self._image(self._blank, picture)
            parts.append(self._overlay(image, situation, status))
        if self._top_view:
            parts.append(self._top_view.draw(situation, "" if parts else status))
        if len(parts) == 1:
            return parts[0]
        parts[1].swapaxes(0, self._axis)[:2] = 0  # a rule between the two
        return np.concatenate(parts, axis=self._axis)

    def _image(self, blank: np.ndarray, picture: Picture | None) -> np.ndarray:
        """The picture, as large as fits into `blank`."""
        if picture is None:
            return blank
        pixels = picture.pixels
        self._image_size = size = np.array(pixels.shape[1::-1])
        if pixels.shape == blank.shape:
            return pixels
        width, height = _fitted(size, blank).tolist()
        how = cv2.INTER_AREA if 2 * width <= size[0] else cv2.INTER_LINEAR
        image = blank.copy()
        image[:height, :width] = cv2.resize(pixels, (width, height), interpolation=how)
        return image

    def _overlay(self, image: np.ndarray, situation: Situation, status: str) -> np.ndarray:
        if not situation.pixels:
            return draw_overlay(image, NOBODY, {}, status=status)
        frame, forecasts = situation.pixels
        # The images may be a smaller copy of those that the detector saw.
        size = np.array(frame.size) if self._image_size is None else self._image_size
        x, y = _fitted(size, image) / (frame.size if situation.size_known else size)
        zoom, found = np.array([x, y, x, y]), frame.detections
        boxes = zip(found.ids, zoom * found.boxes, strict=True)
        newcomers = {name: box for name, box in boxes if name not in forecasts.ids}
        forecasts = replace(
            forecasts,
            histories=[zoom * each for each in forecasts.histories],
            futures=zoom * forecasts.futures,
            covariances=forecasts.covariances * (x * x, x * y, y * y),
        )
        return draw_overlay(image, forecasts, situation.captions, newcomers, status)


def _fitted(size: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    """The size at which an image fills the canvas one way, give or take rounding the other."""
    room = np.array(canvas.shape[1::-1])
    fitted = np.ceil(size * (room / size).min()).astype(int)
    return np.where(room - fitted <= 1, room, fitted)
