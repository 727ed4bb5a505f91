"""Declare a setting once; ROS parameters, command-line options and the docs are derived from it."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from aol_ros.errors import InputError

T = TypeVar("T", bool, int, float, str)


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any
    help: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"{self.help} [{self.unit}]" if self.unit else self.help

    @property
    def range(self) -> str:
        return "{} to {}".format(*self.limits) if self.limits else ", ".join(self.choices)


def setting(
    default: T,
    text: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> T:
    facts = {"help": text, "unit": unit, "limits": limits, "choices": choices}
    return field(default=default, metadata=facts)


@dataclass(frozen=True)
class Settings:
    """Base of the dataclasses whose fields are made by `setting`."""

    @classmethod
    def declared(cls) -> list[Setting]:
        return [Setting(f.name, f.default, **f.metadata) for f in fields(cls)]

    def __post_init__(self) -> None:
        for item in self.declared():
            value, kind = getattr(self, item.name), type(item.default)
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise InputError(f"{item.name} must be of type {kind.__name__}, not {value!r}")
            if item.limits and not item.limits[0] <= value <= item.limits[1]:
                raise InputError(f"{item.name} must be from {item.range}, not {value}")
            if item.choices and value not in item.choices:
                raise InputError(f"{item.name} must be one of {item.range}, not {value!r}")
