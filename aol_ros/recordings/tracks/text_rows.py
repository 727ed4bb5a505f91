"""Reads the columns of a text file of tracks, as trackers and spreadsheets save it."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.text import TextFile, read_blocks

MAX_FRAME = 10_000_000  # four days at 30 Hz; more is a column of time stamps
MAX_HEADINGS = 1000  # lines above the first row
MAX_NAMES = 1_000_000  # different texts in one column
NUMBER = re.compile(r"[-+.,\deE]*\d\.?|[-+]?(inf|nan)", re.IGNORECASE)
EMPTY = ' \t,;"'  # what a spreadsheet's empty row is made of


@dataclass
class Columns:
    """A file's values, by the role of their column."""

    path: TextFile
    values: dict[str, np.ndarray]  # for a column of text, indices into its `names`
    names: dict[str, list[str]]
    lines: np.ndarray  # each row's line number

    def require(self, valid: np.ndarray, fault: Callable[[int], str]) -> None:
        """Name the first row that is not valid. `fault` says what is wrong with a row."""
        if not valid.all():
            row = int(valid.argmin())
            raise InputError(f"{self.path}, line {self.lines[row]}: {fault(row)}")

    def require_whole(self, role: str, low: int, high: int) -> None:
        found = self.values[role]
        self.require(
            (found == found.round()) & (found >= low) & (found <= high),
            lambda row: f"{role} {found[row]:.15g} is not a whole number from {low} to {high}",
        )


class TextTable:
    """Opening it reads up to the first row, from which the caller chooses the columns."""

    def __init__(self, path: TextFile, layout: str) -> None:
        self.path, self.layout = path, layout
        self.headings: list[str] = []  # titles, comments and the header
        self.first: list[str] = []  # the first row's cells, if there is a row
        self._blocks = read_blocks(path, f"rows of {layout}")
        self._line, self._delimiter, self._delimiters = 1, " ", 0
        for block in self._blocks:
            for index, line in enumerate(block):
                with blame(path, self._line):
                    if self._is_row(line):
                        self.first, self._delimiter = split(line), _delimiter_of(line)
                        self._delimiters = line.count(self._delimiter) * (self._delimiter != " ")
                        self._blocks = chain([block[index:]], self._blocks)
                        return
                self._line += 1

    def cells(self, named: int) -> int:
        """How many the first row has. Empty ones at its end count if the header names them."""
        return max(len(self.first), min(named, 1 + self._delimiters))

    def read(
        self,
        roles: Mapping[str, int],
        texts: Container[str] = (),
        optional: Container[str] = (),
        width: int = 0,
    ) -> Columns:
        """`roles` gives each one's column. An empty cell of an `optional` number reads as NaN.

        `width` is that of a row, if not the first one's.
        """
        parser = _Parser(self, roles, texts, optional, width or len(self.first))
        # These grow in place, so a long file is never held twice.
        stores, numbers = {role: array("d") for role in roles}, array("i")
        for block in self._blocks:
            kept = [i for i, line in enumerate(block) if line.lstrip(EMPTY)[:1] not in "#"]
            if kept:
                lines, at = [block[i] for i in kept], np.array(kept, np.intc) + self._line
                table = parser.parse(lines, at, self._delimiter)
                for role, column in roles.items():
                    stores[role].frombytes(table[:, column].tobytes())
                numbers.frombytes(at.astype(np.intc).tobytes())
            self._line += len(block)
        values = {role: np.frombuffer(store) for role, store in stores.items()}
        return Columns(self.path, values, parser.names(), np.frombuffer(numbers, np.intc))

    def _is_row(self, line: str) -> bool:
        """A damaged first row is not taken for a title, for it has numbers."""
        if not (line := line.strip()).strip(EMPTY):
            return False
        cells = [] if line.startswith("#") else [cell for cell in split(line) if cell]
        numbers = sum(map(is_number, cells))
        is_numbering = len(cells) > 5 and cells == [*map(str, range(len(cells)))]  # by pandas
        starts_a_row = numbers >= 2 and is_number(cells[0])
        if cells and not is_numbering and (starts_a_row or numbers >= 3 or numbers == len(cells)):
            return True
        self.headings.append(line)
        if len(self.headings) > MAX_HEADINGS:
            raise ValueError(f"still no row of {self.layout}")
        return False


class _Parser:
    """Turns lines into numbers: at once if they are plain, and otherwise cell by cell."""

    def __init__(
        self,
        table: TextTable,
        roles: Mapping[str, int],
        texts: Container[str],
        optional: Container[str],
        width: int,
    ) -> None:
        self._table, self._roles, self._optional, self._width = table, roles, optional, width
        self._needed = 1 + max(column for role, column in roles.items() if role not in optional)
        self._codes: dict[str, dict[str, int]] = {
            role: defaultdict(count().__next__) for role in roles if role in texts
        }
        # A column that is not wanted may hold anything.
        unused = set(range(width)) - set(roles.values())
        self._converters: dict[int | str, Any] = dict.fromkeys(unused, len)
        self._converters |= {roles[role]: codes.__getitem__ for role, codes in self._codes.items()}

    def names(self) -> dict[str, list[str]]:
        return {role: [name.strip() for name in codes] for role, codes in self._codes.items()}

    def parse(self, lines: list[str], numbers: np.ndarray, delimiter: str) -> np.ndarray:
        if (table := self._at_once(lines, delimiter)) is None:
            table = np.zeros((len(lines), self._width))
            for row, line, number in zip(table, lines, numbers, strict=True):
                with blame(self._table.path, number):
                    self._fill(row, line)
        for role, codes in self._codes.items():
            if len(codes) > MAX_NAMES:
                raise InputError(f"{self._table.path}: has over {MAX_NAMES} different {role}s")
        return table

    def _at_once(self, lines: list[str], delimiter: str) -> np.ndarray | None:
        if self._width < self._needed or '"' in "".join(lines):
            return None
        with suppress(ValueError, IndexError):
            table = np.loadtxt(
                [line.rstrip(EMPTY) for line in lines],
                delimiter=delimiter.strip(" ") or None,
                converters=self._converters,
                comments=None,
                encoding="utf-8",
                ndmin=2,
            )
            if table.shape == (len(lines), self._width):
                return table
        return None

    def _fill(self, row: np.ndarray, line: str) -> None:
        cells, delimiter = split(line), _delimiter_of(line)
        if len(cells) < self._needed:
            raise ValueError(f"only {len(cells)} of the columns {self._table.layout}")
        if len(cells) != self._width:
            if not len(cells) < self._width <= 1 + line.count(delimiter) or delimiter == " ":
                raise ValueError(f"{len(cells)} columns, where the first row has {self._width}")
            cells += [""] * (self._width - len(cells))
        for role, column in self._roles.items():
            cell = cells[column]
            if role in self._codes:
                row[column] = self._codes[role][cell]
            elif not cell and role in self._optional:
                row[column] = np.nan
            else:
                try:  # where semicolons part the columns, a comma is the decimal point
                    row[column] = float(cell.replace(",", ".") if delimiter == ";" else cell)
                except ValueError:
                    fault = f"{cell[:40]!r} in column {column + 1} is not a number"
                    raise ValueError(fault) from None


@contextmanager
def blame(path: TextFile, line: int) -> Iterator[None]:
    """What the block cannot make sense of is this line's fault."""
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, line {line}: {error}") from error


@contextmanager
def within_memory(path: TextFile) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"{path}: has too many rows for the free memory; split it") from None


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def split(line: str) -> list[str]:
    """Without empty cells at the end."""
    reader = csv.reader([line.strip(" ")], delimiter=_delimiter_of(line), skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def repeats(frames: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Which rows have the frame and id of the row before. An id below 0 is nobody's."""
    return np.r_[False, (frames[1:] == frames[:-1]) & (ids[1:] == ids[:-1]) & (ids[1:] >= 0)]


def _delimiter_of(line: str) -> str:
    line = line.strip()
    return next((mark for mark in ";\t," if mark in line), " ")
