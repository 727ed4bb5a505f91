"""The files of a MOTChallenge sequence or a CVAT export, in a folder or a zip file."""

import configparser
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.text import TextFile, folder_of, read_lines

GROUND_TRUTH = "gt/gt.txt"


class SeqInfo:
    def __init__(self, path: TextFile) -> None:
        expected = "[Sequence] with frameRate, imWidth and imHeight"
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
        lines = read_lines(path, expected)
        try:
            parser.read_file(line.strip() for line in lines)
            sequence = {name.lower(): parser[name] for name in parser}["sequence"]
            self.fps = float(sequence["frameRate"])
            self.size = ImageSize.parse(f"{sequence['imWidth']}x{sequence['imHeight']}")
        except (configparser.Error, KeyError, ValueError) as error:
            raise InputError(
                f"{path}: expected {expected}; mend it, or give --fps and --size"
            ) from error


def read_seqinfo(tracks: TextFile) -> SeqInfo | None:
    folder = folder_of(tracks)
    path = (folder_of(folder) if folder.name in ("gt", "det") else folder) / "seqinfo.ini"
    return SeqInfo(path) if path.is_file() else None


def is_sequence(path: Path) -> bool:
    return (path / GROUND_TRUTH).is_file()


@contextmanager
def rows_in(path: Path) -> Iterator[TextFile]:
    """A sequence's ground truth, or else the path itself."""
    if path.suffix.lower() != ".zip":
        yield path / GROUND_TRUTH if is_sequence(path) else path
        return
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if f"/{name}".endswith(f"/{GROUND_TRUTH}")]
            if len(names) != 1:
                raise InputError(
                    f"{path}: holds {len(names)} files {GROUND_TRUTH}, where CVAT's MOT export has"
                    " one; unpack it, and name the file to read"
                )
            yield zipfile.Path(archive, names[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: cannot be unpacked: {str(error)[:100]}") from error
