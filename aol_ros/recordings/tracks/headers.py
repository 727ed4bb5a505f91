"""Finds the columns of a table of tracks by the names in its header."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aol_ros.common.errors import InputError
from aol_ros.recordings.tracks.text_rows import TextTable, is_number, split

BOX = r"(?:bb|bbox|box|rect)?"
# The names of each role, best first, in lower case and without punctuation. A column takes the
# first role that it fits, so `x1` is the left edge unless there is an `x0`.
NAMES = {
    "frame": (r"frame(id|idx|index|no|nr|num|number)?", r"(image|img)(id|idx|index|no|number)?"),
    "id": (
        r"(track|tracker|tracking)(id|no|number)?",
        r"(object|obj|person|ped|pedestrian|target|agent)?(id|identity)",
    ),
    "left": (BOX + r"(left|xmin|minx|x0|xtl|tlx|(top)?leftx)", BOX + "x1"),
    "top": (BOX + r"(top|ymin|miny|y0|ytl|tly|top(left)?y)", BOX + "y1"),
    "right": (BOX + r"(right|xmax|maxx|x2|xbr|brx|(bottom)?rightx)", BOX + "x1"),
    "bottom": (BOX + r"(bottom|ymax|maxy|y2|ybr|bry|bottom(right)?y)", BOX + "y1"),
    "cx": (BOX + r"(cx|xc|(cent(er|re|roid)|mid)x|x(cent(er|re|roid)|mid))",),
    "cy": (BOX + r"(cy|yc|(cent(er|re|roid)|mid)y|y(cent(er|re|roid)|mid))",),
    "x": (BOX + r"(pos|position)?x(m|px|pos|position)?",),
    "y": (BOX + r"(pos|position)?y(m|px|pos|position)?",),
    "width": (BOX + r"(width|w)(px)?",),
    "height": (BOX + r"(height|h)(px)?",),
    "score": (r"(det|detection|track)?(conf|confidence|score|prob|probability)(score)?",),
    "flag": (r"notignored|consider|considerflag|flag",),
    "class": (
        r"(class|cls|category|label)name",
        r"(object|obj)?(class|cls|category|label)(id|idx|index)?|(agent|object)?type",
    ),
}
# What else a column may be called if it stands in its usual place.
IN_PLACE = {
    "frame": r".*",
    "id": r".*",
    "x": r".*(left|x|x1|xmin|xm)|xpos.*",
    "y": r".*(top|y|y1|ymin|ym)|ypos.*",
    "width": r".*(width|w)",
    "height": r".*(height|h)",
}
UNIT = re.compile(r" *(\([^(),;]*\)|\[[^][,;]*\])")


@dataclass(frozen=True)
class Header:
    text: str
    width: int
    roles: Mapping[str, int]  # each one's column


def find_header(
    table: TextTable, usual: Sequence[str], enough: Sequence[Sequence[str]]
) -> Header | None:
    """`usual` is the order without a header. It must name all the roles of one of `enough`."""
    for line in reversed(table.headings):
        cells = split(UNIT.sub("", line.lstrip("#")))
        names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells]
        roles = _named(names)
        if len(roles) < 2 or any(map(is_number, cells)):
            continue
        for column, (role, name) in enumerate(zip(usual, names, strict=False)):
            is_free = role not in roles and column not in roles.values()
            if is_free and re.fullmatch(IN_PLACE[role], name):
                roles[role] = column
        if any(set(needed) <= roles.keys() for needed in enough):
            return Header(line, len(cells), roles)
        if not line.startswith("#") and len(cells) >= len(usual):
            raise InputError(
                f"{table.path}: the header reads {','.join(cells)[:80]!r};"
                f" expected the names {table.layout}, in any order"
            )
    return None


def _named(names: Sequence[str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for role, patterns in NAMES.items():
        fitting = (
            column
            for pattern in patterns
            for column, name in enumerate(names)
            if column not in roles.values() and re.fullmatch(pattern, name)
        )
        if (column := next(fitting, None)) is not None:
            roles[role] = column
    return roles
