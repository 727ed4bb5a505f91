"""The boxes of people in a tracker's file, whichever tool wrote it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.text import TextFile
from aol_ros.recordings.tracks.box_formats import to_pixels, to_xywh
from aol_ros.recordings.tracks.classes import Classes, find_people, named_by
from aol_ros.recordings.tracks.text_rows import repeats

UNTRACKED = -1


@dataclass(frozen=True)
class Boxes:
    """Sorted by frame and id."""

    rows: np.ndarray  # frame, id, left, top, width, height and score, as in a MOT file
    extras: np.ndarray | None  # what else the format holds for each row
    first_frame: int  # that has a row of any class
    remarks: list[str]


@dataclass
class RawBoxes:
    """All rows, in the file's order and units."""

    path: TextFile
    columns: list[np.ndarray]  # frame, id, four numbers for the box, and score
    where: Callable[[int], str]  # a row's file and line
    box_format: str | None = None  # if the kind of file or its header tells
    classes: Classes | None = None
    ignored: np.ndarray | None = None
    extras: np.ndarray | None = None

    def people(
        self,
        size: ImageSize | None = None,
        wanted: Collection[str] | None = None,
        box_format: str | None = None,
    ) -> Boxes:
        """Uses the columns up. Without a `size`, they must be pixels in a known format."""
        if box_format and self.box_format and box_format != self.box_format:
            raise InputError(
                f"{self.path}: its boxes are {self.box_format}, so --box-format {box_format} has no"
                " use; if its header is wrong, remove the header"
            )
        known, first_frame = box_format or self.box_format, int(self.columns[0].min())
        remarks: list[str] = []
        if size:
            known, remarks = to_pixels(self.path, self.columns[2:6], known, size)
        to_xywh(self.columns[2:6], known or "xywh")
        keep, left_out = self._choose(wanted)
        order = _sorted(self.columns, keep)
        rows = np.empty((len(order), len(self.columns)), order="F")
        for column in rows.T:  # each is freed once it is copied
            column[:] = self.columns.pop(0)[order]
        if (twice := repeats(rows[:, 0], rows[:, 1])).any():
            at = int(twice.argmax())
            raise InputError(
                f"{self.where(order[at - 1 : at + 1].max())}: id {rows[at, 1]:.0f} appears twice"
                f" in frame {rows[at, 0]:.0f}"
            )
        extras = None if self.extras is None else self.extras[order]
        return Boxes(rows, extras, first_frame, remarks + left_out)

    def _choose(self, wanted: Collection[str] | None) -> tuple[np.ndarray, list[str]]:
        classes, remarks = self.classes, []
        keep = np.ones(len(self.columns[0]), bool) if self.ignored is None else ~self.ignored
        if classes and wanted:  # MOTChallenge marks every row of its other classes as ignored
            unseen = named_by(classes, wanted) - set(np.unique(classes.codes[keep]).tolist())
            keep |= np.isin(classes.codes, list(unseen))
        if count := len(keep) - np.count_nonzero(keep):
            remarks.append(f"{count} rows left out: the file marks them as ignored")
        if classes:
            upright = self.columns[5] >= self.columns[4]
            of_people, said = find_people(self.path, classes, keep, upright, wanted)
            keep, remarks = keep & of_people, remarks + said
        if not keep.any():
            raise InputError(f"{self.path}: holds no people: {'; '.join(remarks)}")
        return keep, remarks


def _sorted(columns: Sequence[np.ndarray], keep: np.ndarray) -> np.ndarray:
    """Rows without an id are sorted by their boxes, so that the file's order does not matter."""
    keys = columns if (columns[1] == UNTRACKED).any() else columns[:2]
    order = np.lexsort(keys[::-1])
    return order[keep[order]]
