"""CSV files with a header."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path

from aol_ros.common.errors import InputError
from aol_ros.recordings.text import read_lines

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def read_table(path: Path, *columns: str) -> Iterator[list[dict[str, str]]]:
    """The rows, by column name. A value that the block cannot convert is the file's fault."""
    layout = f"UTF-8 rows with the columns {', '.join(columns)}"
    lines, expected = [f"{line}\n" for line in read_lines(path, layout)], f"expected {layout}"
    try:
        # A spreadsheet may have put a title above the header.
        lines = list(
            dropwhile(lambda line: not all(name in line.lower() for name in columns), lines)
        )
        if not lines:
            raise InputError(f"{path}: has no header that fits; {expected}")
        delimiter = max(",;\t", key=lines[0].count)
        header, *cells = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        names = [name.strip().lower() for name in header]
        rows = [
            dict(zip(names, map(str.strip, row), strict=False))
            for row in cells
            if "".join(row).strip()
        ]
        for number, row in enumerate(rows, start=1):
            if missing := [name for name in columns if not row.get(name)]:
                raise InputError(f"{path}: row {number} has no {missing[0]}; {expected}")
        if not rows:
            raise InputError(f"{path}: holds no rows; {expected}")
        yield rows
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {str(error)[:100]}; {expected}") from error


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else cell
