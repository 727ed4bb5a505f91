"""Reads text files in blocks of lines, and refuses those that are past the limits."""

import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

from aol_ros.common.errors import InputError

MAX_BYTES = 4 << 30
MAX_LINES = 50_000_000  # a day at 30 Hz with 19 people always in view
MAX_LINE_LENGTH = 65_536
MAX_SMALL_BYTES = 256 << 20  # of an index or a calibration, which is held as text
BLOCK = 1 << 20

TextFile = Path | zipfile.Path


def read_lines(path: TextFile, expected: str) -> list[str]:
    return [line for block in read_blocks(path, expected, MAX_SMALL_BYTES) for line in block]


def read_blocks(path: TextFile, expected: str, max_bytes: int = MAX_BYTES) -> Iterator[list[str]]:
    """Lines without their ends. `expected` says what the file should hold."""
    size = _size(path)
    check_amount(path, size, 0, max_bytes)
    if size > MAX_LINES:  # counting is quick and takes no memory, unlike parsing
        with path.open("rb") as raw:
            count = 0
            for data in iter(partial(raw.read, BLOCK), b""):
                check_amount(path, 0, count := count + data.count(b"\n"))
    size = count = 0  # a pipe tells neither beforehand
    try:
        with path.open("r", encoding="utf-8-sig") as file:
            while text := file.read(BLOCK) + file.readline(MAX_LINE_LENGTH + 1):
                lines = text.removesuffix("\n").split("\n")
                if max(map(len, lines)) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{path}: has a line of over {MAX_LINE_LENGTH} characters;"
                        f" expected {expected}"
                    )
                size, count = size + len(text), count + len(lines)
                check_amount(path, size, count, max_bytes)
                yield lines
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; expected {expected}") from error


def folder_of(path: TextFile) -> TextFile:
    return path.absolute().parent if isinstance(path, Path) else cast(zipfile.Path, path.parent)


def check_amount(path: TextFile, size: int, lines: int, max_bytes: int = MAX_BYTES) -> None:
    if size > max_bytes:
        raise InputError(f"{path}: is over the limit of {max_bytes >> 20} MiB; split it")
    if lines > MAX_LINES:
        raise InputError(f"{path}: is over the limit of {MAX_LINES} lines; split it")


def _size(path: TextFile) -> int:
    if isinstance(path, Path):
        return path.stat().st_size
    return path.root.getinfo(path.at).file_size
