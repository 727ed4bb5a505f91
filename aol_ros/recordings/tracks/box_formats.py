"""Tells what a file's four numbers for a box are, and turns them into left, top, width, height."""

from collections.abc import Sequence

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.text import TextFile

MEANINGS = {
    "xywh": "left, top, width and height",
    "xyxy": "two corners",
    "cxcywh": "centre and size",
}
LARGEST_FRACTION = 2.0  # a tracker's box may reach past the image's edge
SAMPLE = 100_000  # rows that are enough to judge a file by
NEARLY_ALL = 0.98
WIDEST_PERSON = 0.75  # of their height
AT_EDGE_PX = 1.0
AT_EDGE_ROWS = 5  # so many boxes do not end at the image's edge by chance


def to_pixels(
    path: TextFile, box: Sequence[np.ndarray], known: str | None, size: ImageSize
) -> tuple[str | None, list[str]]:
    """Scales the four columns in place if they are fractions. Returns their format, and remarks.

    Without a `known` format, it is MOTChallenge's unless the numbers speak against that.
    """
    sample = np.column_stack([column[:: 1 + len(column) // SAMPLE] for column in box])
    if not len(sample := sample[np.isfinite(sample).all(axis=1)]):
        return known, []
    if in_fractions := bool(0 < np.abs(sample).max() <= LARGEST_FRACTION):
        for column, pixels in zip(box, (*size, *size), strict=True):
            column *= pixels
        sample *= (*size, *size)
    remarks = []
    if known is None:
        known = _prove(path, sample, size, in_fractions)
        if known != "xywh":
            remarks.append(f"boxes read as {MEANINGS[known]} (--box-format {known})")
        elif _could_be_corners(sample, size) and _follows(sample) is None:
            remarks.append(f"boxes read as {MEANINGS[known]}; for corners give --box-format xyxy")
    if (outside := _centres_outside(_corners(sample, known), size)) > 0.25:
        remarks.append(f"{outside:.0%} of the boxes lie outside an image of {size}; check --size")
    return known, remarks


def to_xywh(box: Sequence[np.ndarray], form: str) -> None:
    """In place."""
    for start, extent in zip(box[:2], box[2:], strict=True):
        if form == "xyxy":
            extent -= start
        elif form == "cxcywh":
            start -= extent / 2


def _prove(path: TextFile, boxes: np.ndarray, size: ImageSize, in_fractions: bool) -> str:
    as_mot = _corners(boxes, "xywh")
    if _could_be_corners(boxes, size):
        follows, is_off_image = _follows(boxes), _centres_outside(as_mot, size) > 0.1
        fit_people = _fit_people(boxes)
        only_they_fit = fit_people and not _fit_people(as_mot)
        if follows or (is_off_image and only_they_fit):
            return "xyxy"
        overflow = fit_people and (as_mot[:, 2:] > size).any(axis=1).mean() > 0.5
        if is_off_image or (follows is None and (only_they_fit or overflow)):
            raise InputError(
                f"{path}: the boxes look like corners; give --box-format xyxy if they are,"
                f" or xywh for {MEANINGS['xywh']}"
            )
    if _is_clipped(_corners(boxes, "cxcywh"), size) and _share_inside(as_mot, size) < 1:
        return "cxcywh"
    if in_fractions and not _is_clipped(as_mot, size):  # no format is the usual one for these
        choices = ", ".join(f"{name} ({meaning})" for name, meaning in MEANINGS.items())
        raise InputError(
            f"{path}: the boxes are fractions of the image, and may be meant in several ways;"
            f" give --box-format {choices}"
        )
    return "xywh"


def _could_be_corners(boxes: np.ndarray, size: ImageSize) -> bool:
    ordered = (boxes[:, 2:] > boxes[:, :2]).all(axis=1).mean() >= NEARLY_ALL
    return bool(ordered) and _centres_outside(boxes, size) < 0.5


def _follows(boxes: np.ndarray) -> bool | None:
    """Whether the third number moves with the first, as a right edge does and a width does not.

    None if the boxes do not move enough to tell.
    """
    starts, ends = boxes[:, :2], boxes[:, 2:]
    spread, if_corners, if_sizes = (each.std(axis=0) for each in (starts, ends - starts, ends))
    moving = spread > 0.05 * np.median(ends - starts, axis=0)
    if moving[0] and if_corners[0] < 0.5 * min(spread[0], if_sizes[0]):
        return True
    return False if (moving & (if_sizes < 0.05 * if_corners)).any() else None


def _corners(boxes: np.ndarray, form: str) -> np.ndarray:
    if form == "xyxy":
        return boxes
    starts = boxes[:, :2] - (form == "cxcywh") * boxes[:, 2:] / 2
    return np.hstack([starts, starts + boxes[:, 2:]])


def _margins(corners: np.ndarray, size: ImageSize) -> np.ndarray:
    """From each box to the nearest edge of the image; negative if it reaches past it."""
    return np.minimum(corners[:, :2], size - corners[:, 2:]).min(axis=1)


def _share_inside(corners: np.ndarray, size: ImageSize) -> float:
    return float((_margins(corners, size) >= -AT_EDGE_PX).mean())


def _is_clipped(corners: np.ndarray, size: ImageSize) -> bool:
    """Whether several boxes end at the image's edge and none beyond, as a detector's do."""
    margins = _margins(corners, size)
    at_edge = np.unique(corners[margins <= AT_EDGE_PX].round(), axis=0)
    return margins.min() >= -AT_EDGE_PX and len(at_edge) >= AT_EDGE_ROWS


def _centres_outside(corners: np.ndarray, size: ImageSize) -> float:
    return float(((corners[:, :2] + corners[:, 2:]) / 2 > size).any(axis=1).mean())


def _fit_people(corners: np.ndarray) -> bool:
    """Whether most boxes have the shape of someone on foot."""
    widths, heights = (corners[:, 2:] - corners[:, :2]).T
    return bool((widths < WIDEST_PERSON * heights).mean() > 0.5)
