"""Paints the simulated street."""

import cv2
import numpy as np

from aol_ros.simulation.crowd import STREET_HALF_WIDTH
from aol_ros.simulation.street import Moment, StreetCamera

Colour = tuple[int, int, int]  # blue, green, red

SKY, PAVING, JOINTS, GLASS = (240, 218, 186), (150, 153, 156), (134, 137, 140), (128, 104, 84)
WALLS = ((150, 172, 200), (176, 192, 202), (128, 142, 184), (180, 182, 176), (156, 188, 208))
COATS = ((70, 60, 150), (120, 80, 40), (70, 100, 60), (60, 60, 60), (200, 205, 210), (50, 120, 170))
TROUSERS = ((80, 55, 40), (45, 45, 45), (90, 110, 130))
SKINS = ((160, 185, 225), (110, 145, 195), (70, 95, 140))
HOUSE_WIDTH, HOUSES_AHEAD, STOREY = 8.0, 11, 3.2
NEAR = 0.3  # metres; nothing closer to the lens is drawn
SUBPIXEL_BITS = 4


def render(moment: Moment) -> np.ndarray:
    camera = moment.camera
    image = np.full((camera.size.height, camera.size.width, 3), SKY, dtype=np.uint8)
    here = int(camera.position[2] // HOUSE_WIDTH)
    _pave(image, camera, here * HOUSE_WIDTH)
    for house in range(here + HOUSES_AHEAD, here - 2, -1):
        for side in (-1, 1):
            _house(image, camera, house, side)
    people = moment.people
    for name, box, stride in zip(people.ids, people.boxes, moment.stride, strict=True):
        _person(image, int(name), box, stride)
    return image


def _pave(image: np.ndarray, camera: StreetCamera, start: float) -> None:
    edge = STREET_HALF_WIDTH
    _slab(image, camera, (-60, 0, start - 20), (60, 0, start + 400), PAVING)
    for x in np.arange(-edge, edge, 2):
        _slab(image, camera, (x, 0, start - 10), (x + 0.04, 0, start + 70), JOINTS)
    for z in np.arange(start, start + 48, 2):
        _slab(image, camera, (-edge, 0, z), (edge, 0, z + 0.04), JOINTS)


def _house(image: np.ndarray, camera: StreetCamera, number: int, side: int) -> None:
    x, z = side * STREET_HALF_WIDTH, number * HOUSE_WIDTH
    storeys = 2 + (number * number + side) % 3
    wall = WALLS[(2 * number + side) % len(WALLS)]
    _slab(image, camera, (x, -storeys * STOREY - 0.5, z), (x, 0, z + HOUSE_WIDTH), wall)
    for sill in -1 - STOREY * np.arange(storeys):
        for start in z + np.array([0.9, 3.3, 5.7]):
            _slab(image, camera, (x, sill - 1.6, start), (x, sill, start + 1.4), GLASS)


def _slab(
    image: np.ndarray,
    camera: StreetCamera,
    a: tuple[float, ...],
    b: tuple[float, ...],
    colour: Colour,
) -> None:
    """The upright or level rectangle with opposite corners `a` and `b`."""
    corners = camera.to_optical(np.array([a, (*b[:2], a[2]), b, (*a[:2], b[2])]))
    outline = []
    for start, end in zip(corners, corners[[1, 2, 3, 0]], strict=True):
        if start[2] > NEAR:
            outline.append(start)
        if (start[2] > NEAR) != (end[2] > NEAR):
            outline.append(start + (end - start) * (NEAR - start[2]) / (end[2] - start[2]))
    if outline:
        points = (camera.to_pixels(np.array(outline)) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(image, [points], colour, cv2.LINE_AA, SUBPIXEL_BITS)


def _person(image: np.ndarray, number: int, box: np.ndarray, stride: float) -> None:
    height = box[3]

    def limb(colour: Colour, girth: float, *joints: tuple[float, float]) -> None:
        points = ((box[:2] + height * np.array(joints)) * 2**SUBPIXEL_BITS).astype(np.int32)
        thickness = max(1, round(girth * height))
        cv2.polylines(image, [points], False, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    coat, reach = COATS[number % len(COATS)], box[2] / height / 2 - 0.13
    limb(JOINTS, 0.04, (-0.13, 0.485), (0.13, 0.485))
    for side in (-1, 1):
        foot = (side * (0.045 + stride * reach), 0.46 - 0.03 * max(0, side * stride))
        limb(TROUSERS[number % 7 % len(TROUSERS)], 0.075, (side * 0.04, 0.03), foot)
        limb(coat, 0.05, (side * 0.085, -0.3), (side * 0.125, 0.02 - 0.03 * side * stride))
    limb(coat, 0.17, (0, -0.27), (0, -0.03))
    limb(SKINS[number % 5 % len(SKINS)], 0.11, (0, -0.44), (0, -0.42))
