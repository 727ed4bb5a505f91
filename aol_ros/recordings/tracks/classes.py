"""Tells which of a file's classes are people."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.text import TextFile

PERSON = re.compile(
    r"(person|pedestrian|human|walker|adult)s?|people|child(ren)?|(wo)?m[ae]n|person_sitting"
)
NO_CLASS = ("", "-1", "nan")
LISTED = 12


@dataclass(frozen=True)
class Classes:
    codes: np.ndarray  # (n,) each row's index into the lists
    names: Sequence[str]  # a class that has no name goes by its number
    numbers: Sequence[str] = ()  # what named classes are in the file, if they are numbers there
    is_ground_truth: bool = False  # in which 1 is a pedestrian, whatever the boxes look like

    @classmethod
    def numbered(cls, values: np.ndarray, is_ground_truth: bool = False) -> "Classes":
        values = np.nan_to_num(values, nan=-1)
        found = np.unique(values)
        codes = np.searchsorted(found, values).astype(np.int32)
        return cls(codes, [f"{number:.0f}" for number in found], (), is_ground_truth)


def find_people(
    path: TextFile,
    classes: Classes,
    rows: np.ndarray,
    upright: np.ndarray | None,
    wanted: Collection[str] | None,
) -> tuple[np.ndarray, list[str]]:
    """Which rows are of people or have no class, and remarks. Only the marked `rows` count.

    `upright` marks the boxes that are taller than wide. `wanted` is what the user has named.
    """
    counts = _count(classes, rows)
    present = [
        c for c, name in enumerate(classes.names) if counts[c] and name.lower() not in NO_CLASS
    ]
    names = {code: classes.names[code].lower() for code in present}
    are_numbers = all(name.isdecimal() for name in names.values())
    asked = {name.lower() for name in wanted or ()}
    if not present or "all" in asked:
        return np.ones(len(rows), bool), []
    people = named_by(classes, asked) & set(present)
    words = [name for name in asked if not name.isdecimal()]
    if not are_numbers:
        if wanted is None:
            people = {code for code, name in names.items() if PERSON.fullmatch(name)}
    elif not all(map(PERSON.fullmatch, words)):  # which number a car has is not known
        people = set()
    elif wanted is None or words:
        standing = counts if upright is None else _count(classes, rows & upright)
        is_tall = {code: 2 * standing[code] >= counts[code] for code in present}
        people |= _by_number(names, is_tall, classes.is_ground_truth)
    if not people:
        cause = "which are people is not clear" if wanted is None else "they do not fit --classes"
        raise InputError(
            f"{path}: its classes are {_list(classes, present)}, and {cause};"
            " name those of people with --classes"
        )
    others = [code for code in present if code not in people]
    remarks = []
    if others:
        remarks.append(
            f"{counts[others].sum()} rows of other classes ({_list(classes, others)}) left out;"
            f" people are class {_list(classes, sorted(people))}, which --classes changes"
        )
    elif wanted is None and are_numbers and not {"0", "1"} & set(names.values()):
        remarks.append(f"its only class, {_list(classes, present)}, is taken for people")
    return ~np.isin(classes.codes, others), remarks


def named_by(classes: Classes, wanted: Collection[str]) -> set[int]:
    asked = {name.lower() for name in wanted}
    return {
        code
        for spellings in (classes.names, classes.numbers)
        for code, name in enumerate(spellings)
        if name.lower() in asked or "all" in asked
    }


def _by_number(names: dict[int, str], is_tall: dict[int, bool], is_ground_truth: bool) -> set[int]:
    """People come first, whether a tool counts from 0 or from 1. Empty if the shapes disagree."""
    first = min(names, key=lambda code: int(names[code]))
    number = int(names[first])
    if is_tall[first]:
        return {first} if number <= 1 or len(names) == 1 else set()
    # People lie down, and are seen from above. But 1 is also COCO's bicycle.
    is_usual = number == 0 or (number == 1 and is_ground_truth)
    return {first} if is_usual and not any(is_tall.values()) else set()


def _count(classes: Classes, rows: np.ndarray) -> np.ndarray:
    return np.bincount(classes.codes[rows], minlength=len(classes.names))


def _list(classes: Classes, codes: Sequence[int]) -> str:
    names = [classes.names[code][:40] for code in codes[:LISTED]]
    shown = dict.fromkeys(name if name.isprintable() else repr(name) for name in names)
    return ", ".join(shown) + ", ..." * (len(codes) > LISTED)
