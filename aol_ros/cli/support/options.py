"""Options that several commands share."""

import math
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path

from aol_ros.common.errors import InputError
from aol_ros.common.settings import S, Settings
from aol_ros.common.sizes import ImageSize


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is not a whole number of 1 or more")
    return int(text)


def fraction(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise ArgumentTypeError(f"{text} is not a fraction above 0 and up to 1")
    return float(text)


def image_size(text: str) -> ImageSize:
    try:
        return ImageSize.parse(text)
    except ValueError:
        raise ArgumentTypeError(f"{text} is not a size such as 640x480") from None


def add_camera(parser: ArgumentParser) -> None:
    default = "(default: from seqinfo.ini, else from the video)"
    text = f"a constant frame rate, in place of the video's timestamps {default}"
    parser.add_argument("--fps", type=positive, metavar="F", help=text)
    parser.add_argument("--size", type=image_size, metavar="WxH", help=f"image size {default}")
    parser.add_argument(
        "--video", type=Path, metavar="V", help="the video, or a folder of its frames"
    )


def add_data(parser: ArgumentParser) -> None:
    text = "the public data, laid out as in docs/benchmarks.md"
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help=text)


def add_settings(parser: ArgumentParser, kind: type[Settings], title: str = "settings") -> None:
    """Only those that are given are in the options. `read_settings` adds the defaults."""
    group = parser.add_argument_group(title, argument_default=SUPPRESS)
    for item in kind.declared():
        flag = _flag(item.name)
        if isinstance(item.default, bool):
            group.add_argument(flag, action="store_true", help=item.description)
        elif isinstance(item.default, tuple):
            text = f"{item.description} (default: {' '.join(item.default)})"
            group.add_argument(flag, nargs="+", metavar="NAME", help=text)
        else:
            text = item.description + (f": {item.range}" if item.choices else "")
            text += f" (default: {item.default})" if item.default != "" else ""
            value = type(item.default)
            group.add_argument(flag, type=value, metavar=value.__name__.upper(), help=text)


def read_settings(options: Namespace, kind: type[S]) -> S:
    return kind.pop_from(dict(vars(options)))


def names_of(kind: type[Settings]) -> list[str]:
    return [item.name for item in kind.declared()]


def refuse_unused(options: Namespace, names: Iterable[str], when: str) -> None:
    """An option that would be ignored is a mistake. `when` ends "--name has no use ..."."""
    for name in names:
        if (value := getattr(options, name, None)) is not None and value is not False:
            raise InputError(f"{_flag(name)} has no use {when}")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
