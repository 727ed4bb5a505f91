"""Declare a setting once; ROS parameters, command-line options and the docs are derived from it."""

from dataclasses import dataclass, field, fields
from os import PathLike, fspath
from typing import Any, TypeVar

from aol_ros.common.errors import InputError

T = TypeVar("T", bool, int, float, str, tuple[str, ...])
S = TypeVar("S", bound="Settings")


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any
    help: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    live: bool  # may be changed while a node runs

    @property
    def description(self) -> str:
        return f"{self.help} [{self.unit}]" if self.unit else self.help

    @property
    def range(self) -> str:
        return "{} to {}".format(*self.limits) if self.limits else ", ".join(self.choices)

    def checked(self, value: Any) -> Any:
        """The value in the setting's own type: `10` serves for `10.0`, and `15` for `["15"]`."""
        kind = type(self.default)
        if isinstance(value, PathLike):
            value = fspath(value)
        if kind is tuple:
            return tuple(map(str, [value] if isinstance(value, str | int | float) else value or ()))
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise InputError(f"{self.name} must be of type {kind.__name__}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(f"{self.name} must be from {self.range}, not {value}")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of {self.range}, not {value!r}")
        return kind(value)


def setting(
    default: T,
    text: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    *,
    live: bool = False,
) -> T:
    facts = {"help": text, "unit": unit, "limits": limits, "choices": choices, "live": live}
    return field(default=default, metadata=facts)


@dataclass(frozen=True)
class Settings:
    """Base of the dataclasses whose fields are made by `setting`."""

    @classmethod
    def declared(cls) -> list[Setting]:
        return [Setting(f.name, f.default, **f.metadata) for f in fields(cls)]

    @classmethod
    def pop_from(cls: type[S], values: dict[str, Any]) -> S:
        """Made from those of the values that it declares, which are removed."""
        return cls(**{f.name: values.pop(f.name) for f in fields(cls) if f.name in values})

    def __post_init__(self) -> None:
        for item in self.declared():
            object.__setattr__(self, item.name, item.checked(getattr(self, item.name)))
