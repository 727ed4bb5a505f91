"""KITTI's tracking labels: boxes, and where the feet are in metres."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError

FPS = 10.0
LABEL = re.compile(r"\s*\d+\s+-?\d+\s+[A-Za-z_]+(\s+\S+){14,15}\s*")
PEOPLE = ("Pedestrian", "Person", "Person_sitting")


@dataclass(frozen=True)
class KittiLabels:
    rows: np.ndarray  # as in a MOT file, with frames from 1
    feet: np.ndarray  # (n, 3) in the rectified frame of the reference camera


def is_label(line: str) -> bool:
    return bool(LABEL.fullmatch(line))


def read_labels(path: Path) -> KittiLabels:
    """The pedestrians, sorted by frame and id."""
    with reading(path, "rows of KITTI tracking labels") as lines:
        people = [fields for fields in lines if fields[2] in PEOPLE]
        table = np.array(
            [[*f[:2], *f[6:10], (f[17:] or ["inf"])[0], *f[13:16]] for f in people], float
        )
    if not people:
        raise InputError(f"{path}: holds no pedestrians")
    table = table[np.lexsort(table.T[::-1])]
    table[:, 0] += 1
    table[:, 4:6] -= table[:, 2:4]
    return KittiLabels(table[:, :7], table[:, 7:])


@contextmanager
def reading(path: Path, expected: str) -> Iterator[list[list[str]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        if not (rows := [line.split() for line in lines if line.strip()]):
            raise ValueError("is empty")
        yield rows
    except KeyError as error:
        raise InputError(f"{path}: has no {error.args[0]}; expected {expected}") from error
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: {str(error)[:80]}; expected {expected}") from error
