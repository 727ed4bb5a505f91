"""Output that appears whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from aol_ros.common.errors import InputError


@contextmanager
def staged(target: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """A scratch path for a file or folder, which becomes `target` if the block succeeds."""
    if target.is_dir():
        raise InputError(f"{target}: a folder of that name exists; choose another or remove it")
    if target.exists() and any(_is_part_of(target, source) for source in inputs if source):
        raise InputError(f"{target}: that is an input, and would be overwritten")
    # A pipe or /dev/stdout is written to, not replaced.
    is_stream = target.exists() and (not target.is_file() or target.parent == Path("/dev"))
    place = target.resolve()
    try:
        if not is_stream:
            place.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".aol-", dir=None if is_stream else place.parent)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror}") from error
    with scratch as folder:
        draft = Path(folder, target.name)
        yield draft
        if is_stream:
            with draft.open("rb") as source, target.open("ab") as sink:
                shutil.copyfileobj(source, sink)
        else:
            draft.replace(place)


def replace_durably(target: Path, data: bytes) -> None:
    """After a kill or a power cut, the file is the old one or the new. For one writer at a time."""
    draft = target.with_name(f".{target.name}.draft")  # one name, so that kills leave no litter
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def keep_copy(path: Path) -> Path:
    """As NAME.1, or the next number that is free. The same contents are kept only once."""
    data = path.read_bytes()
    copies = (path.with_name(f"{path.name}.{number}") for number in count(1))
    while os.path.lexists(copy := next(copies)):
        if copy.is_file() and not copy.is_symlink() and copy.read_bytes() == data:
            return copy
    replace_durably(copy, data)
    return copy


def _is_part_of(path: Path, source: Path) -> bool:
    if source.is_dir():  # a bag; results kept beside its own files may be replaced
        own = path.name == "metadata.yaml" or path.suffix in (".mcap", ".db3", ".zstd")
        return own and path.resolve().parent == source.resolve()
    return path.resolve() == source.resolve()
