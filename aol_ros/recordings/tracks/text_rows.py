"""Reads a text file of tracks, as trackers and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aol_ros.common.errors import InputError

MAX_FRAME = 10_000_000  # four days at 30 Hz; more is a column of time stamps
FRAME_AND_ID = r".*(frame|image).*", r".*(id|identity|track|object|person|pedestrian).*"


@dataclass(frozen=True)
class RowLayout:
    """Columns are read by position, so a header with another order must not pass unnoticed."""

    text: str
    header: Sequence[str]  # a pattern for each column that a row must have

    def lines(self, path: Path) -> list[str]:
        try:
            return path.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: not UTF-8 text; expected rows of {self.text}") from error

    def rows(self, path: Path, lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and fields. All have as many fields as the first."""
        columns = 0
        for number, line in enumerate(lines, start=1):
            with blame(path, number):
                fields = _split(line)
                if not fields or (not columns and self._is_heading(fields)):
                    continue
                if len(fields) < len(self.header):
                    raise ValueError(f"only {len(fields)} of the columns {self.text}")
                if len(fields) != (columns := columns or len(fields)):
                    raise ValueError(f"{len(fields)} columns, where the first row has {columns}")
            yield number, fields

    def _is_heading(self, fields: list[str]) -> bool:
        """True for a title or a header. A damaged first row is not skipped: it has numbers."""
        numbers = sum(bool(re.fullmatch(r"[-+.\deE]*\d", field)) for field in fields)
        if 2 * numbers >= len(fields):
            return False
        names = [re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", field.lower()) for field in fields]
        is_header = len(names) >= len(self.header) and any("frame" in name for name in names)
        if is_header and not numbers and not all(map(re.fullmatch, self.header, names)):
            raise ValueError(f"the header reads {','.join(fields[:6])[:80]}; expected {self.text}")
        return True


@contextmanager
def blame(path: Path, line: int) -> Iterator[None]:
    """What the block cannot make sense of is this line's fault."""
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def number_in(fields: list[str], column: int) -> float:
    try:
        return float(fields[column])
    except ValueError:
        raise ValueError(
            f"{fields[column][:40]!r} in column {column + 1} is not a number"
        ) from None


def frame_in(fields: list[str]) -> int:
    if not (frame := number_in(fields, 0)).is_integer() or not 0 <= frame <= MAX_FRAME:
        raise ValueError(f"frame {fields[0]} is not a whole number from 0 to {MAX_FRAME}")
    return int(frame)


def _split(line: str) -> list[str]:
    line = line.strip()
    if line.startswith("#"):
        return []
    delimiter = next((mark for mark in ";\t," if mark in line), " ")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    fields = [cell.strip() for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    if delimiter == ";":  # where semicolons part the columns, a comma is the decimal point
        fields[2:] = [field.replace(",", ".") for field in fields[2:]]
    return fields
