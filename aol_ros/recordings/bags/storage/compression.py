"""Unpacks files, chunks and messages a piece at a time, so that a cut one gives all it holds."""

import bz2
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor  # type: ignore[import-untyped]

from aol_ros.recordings.bags.storage import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
PIECE = limits.MIB
ZEROS = bytes(PIECE)
SHORTEST_FILL = 64  # a whole message may end in fewer zeros, as CameraInfo does
OWN_ZEROS = 7  # that end most messages: the rest of a string's length, its terminator and padding
DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class DamageError(Exception):
    """These bytes are not what was written."""


def written_size(path: Path) -> int:
    """The file's size without the zeros that a power loss leaves in place of unwritten data."""
    size = end = path.stat().st_size
    with path.open("rb") as file:
        while end:
            start = file.seek(max(0, end - PIECE))
            piece = file.read(end - start)
            end = start if piece == ZEROS else start + len(piece.rstrip(b"\0"))
            if end > start:
                break
    return size if size - end < SHORTEST_FILL else end + OWN_ZEROS


def unpack(
    source: BinaryIO, length: int, compression: str, what: str, cut: bool = False
) -> BytesIO:
    """The next `length` bytes of the source, unpacked into memory. If `cut`, as far as they go."""
    whole = BytesIO()
    try:
        for piece in _unpacked(source, length, compression):
            limits.check(whole.tell() + len(piece), limits.MESSAGE_BYTES, f"{what} unpacks to")
            whole.write(piece)
    except DamageError:
        if not cut:
            raise
    return whole


def unpack_file(path: Path, target: Path) -> None:
    """After a DamageError, the target holds what came before the damage."""
    most = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * path.stat().st_size)
    with path.open("rb") as source, target.open("wb") as out:
        for piece in _unpacked(source, written_size(path), "zstd"):
            limits.check(out.tell() + len(piece), most, f"{path.name} unpacks to")
            disk = shutil.disk_usage(target)
            if disk.free - len(piece) < min(limits.GIB, disk.total // 20):
                raise limits.LimitError(
                    f"unpacking {path.name} would fill {target.parents[1]};"
                    " set TMPDIR to a folder with more room"
                )
            if piece == ZEROS:  # a hole takes no room
                out.truncate(out.seek(PIECE, os.SEEK_CUR))
            else:
                out.write(piece)


def _unpacked(source: BinaryIO, length: int, compression: str) -> Iterator[bytes]:
    if compression not in DECOMPRESSORS:
        raise DamageError(f"unknown compression {compression[:20]!r}")
    decompressor = DECOMPRESSORS[compression]()
    # The last bytes may be a fill of zeros. They go in alone, as an error loses the call's output.
    while length > 0 and (
        packed := source.read(min(length - OWN_ZEROS, PIECE) if length > OWN_ZEROS else length)
    ):
        length -= len(packed)
        while True:
            if decompressor.eof:  # another frame may follow
                packed = (decompressor.unused_data or b"") + packed
                decompressor = DECOMPRESSORS[compression]()
                if not packed:
                    break
            try:
                piece, packed = decompressor.decompress(packed, PIECE), b""
            except (zstd.ZstdError, RuntimeError, OSError) as error:  # of zstd, lz4 and bz2
                raise DamageError(str(error)) from error
            if not piece and not decompressor.eof:
                break
            yield piece
