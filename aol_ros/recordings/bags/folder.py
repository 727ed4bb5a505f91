"""Which files make up a bag. Each describes itself, so metadata.yaml may be missing or wrong."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from aol_ros.common.errors import InputError
from aol_ros.recordings.bags.storage import limits

METADATA = "metadata.yaml"
# The name of the recording, the number of the part, the format and the compression.
FILE_NAME = re.compile(r"(.*?)(?:_(\d+))?\.(mcap|db3|bag)(?:\.active)?(\.zstd?)?", re.I | re.S)


class Listing(NamedTuple):
    files: list[Path]
    ordered: bool  # else only their times can tell
    counts: Counter[str]  # of messages by topic, as the metadata claims
    remarks: list[str]


def list_files(folder: Path) -> Listing:
    names, counts = _read_metadata(folder / METADATA)
    present = sorted(
        (path for path in folder.iterdir() if _is_part(path)), key=lambda p: (_series(p), _part(p))
    )
    present = [path for path in present if _series(path)[1] != "bag"] or present
    listed, missing = [], []
    for name in names:
        # Older recorders put the folder's name first, or all that was given to `--output`.
        path = folder / name.name
        forms = (path, folder / _unpacked_name(path), folder / f"{name.name}.zstd")
        if found := next(filter(Path.is_file, forms), None):
            listed.append(found)
        elif name.is_absolute() or ".." in name.parts:
            raise InputError(f"{folder}: {METADATA} names {str(name)!r}, outside the bag's folder")
        else:
            missing.append(name.name)
    # Of a file that is there in both forms, the unlisted compressed one may be unfinished.
    unique: dict[str, Path] = {}
    for path in listed + present:
        unique.setdefault(_unpacked_name(path), path)
    if not unique:
        lacks = f"none of the files that {METADATA} names" if names else f"no {METADATA}"
        raise InputError(f"{folder}: has {lacks}, and no other .mcap, .db3 or .bag file")

    series = set(map(_series, listed))
    unlisted = list(unique.values())[len({*map(_unpacked_name, listed)}) :]
    added = [path for path in unlisted if missing or not listed or _series(path) in series]
    files = [*dict.fromkeys(listed), *added]
    one_series = len(set(map(_series, files))) == 1
    remarks = []
    if not names:
        remarks.append(f"has no usable {METADATA}; read {_names(files)}")
    elif added:
        remarks.append(f"also read {_names(added)}, which {METADATA} does not list")
    if len(missing) > len(added):
        remarks.append(f"{METADATA} lists files that are missing: {_names(missing)}")
    if len(added) < len(unlisted):
        others = [path for path in unlisted if path not in added]
        remarks.append(f"left out {_names(others)}, which {METADATA} does not list")
    if added and one_series:
        files.sort(key=_part)
    return Listing(files, one_series or not added, counts, remarks)


def _is_part(path: Path) -> bool:
    """macOS leaves a hidden ._NAME beside each file that it copies."""
    return bool(FILE_NAME.fullmatch(path.name)) and path.name[0] != "." and path.is_file()


def _series(path: Path) -> tuple[str, str]:
    match = FILE_NAME.fullmatch(path.name)
    return (match[1], match[3].lower()) if match else (path.name, "")


def _part(path: Path) -> tuple[int, str]:
    match = FILE_NAME.fullmatch(path.name)
    return int(match[2]) if match and match[2] else -1, path.name


def _unpacked_name(path: Path) -> str:
    return re.sub(r"\.zstd?$", "", path.name)


def _names(files: list[Path] | list[str]) -> str:
    first, last = Path(files[0]).name, Path(files[-1]).name
    if len(files) > 2:
        return f"{len(files)} files from {first} to {last}"
    return first if len(files) == 1 else f"{first} and {last}"


def _read_metadata(path: Path) -> tuple[list[PurePosixPath], Counter[str]]:
    """The files and counts that it states; none if it is missing or damaged."""
    if not path.is_file():
        return [], Counter()
    limits.check(path.stat().st_size, limits.METADATA_BYTES, f"{METADATA} has")
    data = path.read_bytes()
    try:
        _check_expansion(data)
        about = yaml.load(data, yaml.CBaseLoader)["rosbag2_bagfile_information"]
        paths, counts = about["relative_file_paths"], Counter[str]()
        for each in about.get("topics_with_message_count") or []:
            counts[each["topic_metadata"]["name"]] += int(each["message_count"])
        names = [
            PurePosixPath(name.replace("\\", "/")) for name in paths if isinstance(paths, list)
        ]
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError):
        return [], Counter()
    return names, counts


def _check_expansion(data: bytes) -> None:
    """Counts the values, with each alias as large as what it stands for, before any is built."""
    count = 0
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(data, yaml.CBaseLoader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = count - before
        limits.check(count, limits.METADATA_VALUES, f"{METADATA} has", "values")
        limits.check(len(unclosed), limits.NESTING, f"{METADATA} nests", "levels")
