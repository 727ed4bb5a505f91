"""Reads the rows of a MOTChallenge file, and of the tools that bend its last columns."""

from dataclasses import replace

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.text import TextFile, folder_of, read_lines
from aol_ros.recordings.tracks import kitti_labels
from aol_ros.recordings.tracks.boxes import UNTRACKED, RawBoxes
from aol_ros.recordings.tracks.classes import Classes
from aol_ros.recordings.tracks.headers import Header, find_header
from aol_ros.recordings.tracks.text_rows import MAX_FRAME, Columns, TextTable, is_number

LAYOUT = "frame,id,left,top,width,height[,confidence,...]"
USUAL = ("frame", "id", "x", "y", "width", "height")
AFTER_BOX = ("score", "class", "ninth", "tenth")
OPTIONAL = ("id", "flag", *AFTER_BOX)
# The names that make a box, and the format that they prove.
BOXES = {
    ("left", "top", "width", "height"): "xywh",
    ("left", "top", "right", "bottom"): "xyxy",
    ("cx", "cy", "width", "height"): "cxcywh",
    ("x", "y", "right", "bottom"): "xyxy",
    ("x", "y", "width", "height"): None,
}
MAX_CLASS = 100_000
MAX_ID = 2**53 - 1


def read_mot(path: TextFile) -> RawBoxes:
    table = TextTable(path, LAYOUT)
    if not table.first:
        raise InputError(f"{path}: holds no boxes; expected rows of {LAYOUT}")
    if kitti_labels.is_label(table.first):
        return replace(kitti_labels.read_rows(table), extras=None)
    header = find_header(table, USUAL, [("frame", *box) for box in BOXES])
    roles, box_format = _roles(table, header)
    first = dict(enumerate(table.first))
    texts = ["class"] * ("class" in roles and not is_number(first.get(roles["class"]) or "0"))
    found = table.read(roles, texts, OPTIONAL, table.cells(header.width) if header else 0)
    values, count = found.values, len(found.lines)
    ids = values.setdefault("id", np.full(count, np.nan))
    ids[np.isnan(ids)] = UNTRACKED
    found.require_whole("frame", 0, MAX_FRAME)
    found.require_whole("id", UNTRACKED, MAX_ID)
    is_named = header is not None and "class" in header.roles
    classes = _classes(found, is_named)
    scores, ignored = _scores(values, classes)
    lines = found.lines
    return RawBoxes(
        path,
        [*(values[role] for role in USUAL), scores],
        lambda row: f"{path}, line {lines[row]}",
        box_format,
        classes,
        ignored,
    )


def _roles(table: TextTable, header: Header | None) -> tuple[dict[str, int], str | None]:
    """The column of each role, with the box as x, y, width and height; and the box's format."""
    width = table.cells(header.width) if header else len(table.first)
    if header is None:
        roles = {role: column for column, role in enumerate(USUAL)}
        after = dict(zip(AFTER_BOX, range(len(USUAL), width), strict=False))
        if words := [column for column in after.values() if not is_number(table.first[column])]:
            # A class's name, with the score before or after it.
            scores = [column for column in (6, 7) if column < width and column not in words]
            if table.first[words[0]][:1].isalpha():
                after = {"class": words[0]} | ({"score": scores[0]} if scores else {})
        return roles | after, None
    box, box_format = next(each for each in BOXES.items() if set(each[0]) <= header.roles.keys())
    roles = {role: header.roles[name] for role, name in zip(USUAL[2:], box, strict=True)}
    for role in ("frame", "id", "score", "flag", "class"):
        if header.roles.get(role, width) < width or role == "frame":
            roles[role] = header.roles[role]
    if [roles.get(role) for role in USUAL] == [*range(len(USUAL))]:
        for column, role in enumerate(AFTER_BOX, start=len(USUAL)):  # where the header stops short
            if header.width <= column < width:
                roles.setdefault(role, column)
    return roles, box_format


def _classes(found: Columns, is_named: bool) -> Classes | None:
    values = found.values
    if "class" in found.names:
        return Classes(values["class"].astype(np.int32), found.names["class"])
    if not is_named and "ninth" not in values and _seventh_is_class(values):
        swapped = {"score": "class", "class": "score"}
        values |= {new: values.pop(old) for old, new in swapped.items() if old in values}
    if "class" not in values or not (is_named or _eighth_is_class(values)):
        return None
    numbers = values["class"]
    if not (numbers >= 0).any():
        return None
    flags, visibility = values.get("flag", values.get("score")), values.get("ninth")
    is_ground_truth = not (numbers == 0).any() and (flags is None or _are_among(flags, 0, 1))
    # boxmot has put its score there, which is never 0 or 1.
    is_score = visibility is not None and ((visibility > 0) & (visibility < 1)).all()
    classes = Classes.numbered(numbers, is_ground_truth and not is_score)
    return _with_labels(found.path, classes) if is_ground_truth else classes


def _seventh_is_class(values: dict[str, np.ndarray]) -> bool:
    """As in rows that end in `class` or `class,score`. Scores that are whole vary in a track."""
    seventh, eighth = values.get("score"), values.get("class")
    if seventh is None or not _are_class_numbers(seventh) or not (seventh > 1).any():
        return False
    if eighth is not None:
        return not _are_class_numbers(eighth) and bool((np.abs(eighth) <= 1).all())
    return seventh.min() <= 1 and _stays_in_tracks(seventh, values)


def _eighth_is_class(values: dict[str, np.ndarray]) -> bool:
    """Ten columns usually end in a place in the world, x, y and z."""
    if not _are_class_numbers(values["class"]):
        return False
    return "tenth" not in values or (
        bool((np.abs(values["ninth"]) <= 1).all())
        and _are_among(values["tenth"], -1, 0, 1, 2)
        and bool((values["class"] >= 0).any())
        and _stays_in_tracks(values["class"], values)
    )


def _with_labels(path: TextFile, classes: Classes) -> Classes:
    """CVAT lists the names beside the rows, and counts them from 1."""
    if not (file := folder_of(path) / "labels.txt").is_file() or file.name == path.name:
        return classes
    lines = read_lines(file, "a class's name on each line")
    labels = [label for line in lines if (label := line.strip(' \t,;"'))]
    if (last := int(classes.names[-1])) > len(labels):
        raise InputError(f"{file}: names {len(labels)} classes, but {path.name} has class {last}")
    names = [labels[int(number) - 1] if int(number) > 0 else "" for number in classes.names]
    return Classes(classes.codes, names, classes.names)


def _scores(
    values: dict[str, np.ndarray], classes: Classes | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """And which rows are ignored: ground truth has a flag of 0 or 1 where trackers put a score."""
    count, ninth = len(values["frame"]), values.get("ninth")
    scores = values["score"] if "score" in values else np.full(count, np.nan)
    ignored = values["flag"] == 0 if "flag" in values else None
    counts_from_0 = classes is not None and "0" in classes.names and "tenth" not in values
    if ignored is None and _are_among(scores, 0, 1):
        ones = scores.mean()
        if ones == 0 or (counts_from_0 and ones < 0.1):  # boxmot has cut its scores to integers
            scores[:] = np.nan
        elif ones < 1:
            ignored = scores == 0
        elif counts_from_0 and ninth is not None and ((ninth > 0) & (ninth <= 1)).all():
            scores = ninth  # boxmot's rows that end in 1, class, score
    scores[np.isnan(scores) | (scores == -1)] = np.inf  # -1 is MOTChallenge's "not given"
    return scores, ignored


def _are_class_numbers(column: np.ndarray) -> bool:
    is_class = (column == column.round()) & (column >= -1) & (column <= MAX_CLASS)
    return bool((is_class | np.isnan(column)).all())


def _are_among(column: np.ndarray, *allowed: int) -> bool:
    return bool(np.isin(column, allowed).all())


def _stays_in_tracks(column: np.ndarray, values: dict[str, np.ndarray]) -> bool:
    order = np.lexsort((values["frame"], values["id"]))
    ids, column = values["id"][order], column[order]
    in_track = (ids[1:] == ids[:-1]) & (ids[1:] != UNTRACKED)
    return bool((in_track & (column[1:] != column[:-1])).sum() <= 0.1 * in_track.sum())
