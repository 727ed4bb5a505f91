"""The part of an image that shows one subject, as a square picture."""

from typing import NamedTuple

import cv2
import numpy as np

MARGIN = 0.15  # box heights on every side: room for limbs, and for what the hands hold
SMALLEST_SIDE = 8  # pixels


class Region(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def whole(image: np.ndarray) -> Region:
    return Region(0, 0, image.shape[1], image.shape[0])


def around(box: np.ndarray, image: np.ndarray) -> Region | None:
    """The surroundings of a box (centre x, centre y, width, height); None if out of the image."""
    reach = box[2:] / 2 + MARGIN * box[3]
    limit = image.shape[1::-1]
    low, high = ((box[:2] + side * reach).round().clip(0, limit).astype(int) for side in (-1, 1))
    return Region(*low.tolist(), *high.tolist()) if (high - low).min() >= SMALLEST_SIDE else None


def middle(image: np.ndarray) -> Region:
    """The largest square there."""
    side = min(image.shape[:2])
    left, top = ((length - side) // 2 for length in image.shape[1::-1])
    return Region(left, top, left + side, top + side)


def busiest(flow: np.ndarray, image: np.ndarray) -> Region:
    """Guesses where the actor is: an upright region around the motion, favouring the middle."""
    places = (np.arange(len(flow)) + 0.5) / len(flow)
    central = np.exp(-(((places - 0.5) / 0.22) ** 2) / 2)
    energy = (np.square(flow).sum(axis=2) + 1e-4) * np.outer(central, central)
    profiles = np.stack([energy.sum(axis=0), energy.sum(axis=1)]) / energy.sum()
    centre = profiles @ places
    spread = np.sqrt((profiles * (places - centre[:, None]) ** 2).sum(axis=1))
    reach = (spread * (2.2, 2.8)).clip((0.16, 0.3), (0.35, 0.5))
    low, high = ((centre + side * reach).clip(0, 1) * image.shape[1::-1] for side in (-1, 1))
    return Region(*low.astype(int).tolist(), *np.ceil(high).astype(int).tolist())


def cut(image: np.ndarray, region: Region, side: int) -> np.ndarray:
    """The region, stretched to a square. Padding would let a model learn the region's shape."""
    part = image[region.top : region.bottom, region.left : region.right]
    shrinking = min(part.shape[:2]) > side
    return cv2.resize(
        part, (side, side), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )
