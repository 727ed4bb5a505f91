"""Settings as ROS parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, cast

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from aol_ros.common.errors import InputError
from aol_ros.common.settings import S, Setting, Settings
from aol_ros.nodes.settings import PARAMETERS


class Parameters:
    def __init__(self, node: Node, kinds: Sequence[type[Settings]]) -> None:
        self._declared = {item.name: (kind, item) for kind in kinds for item in kind.declared()}
        given = {name: each.value for name, each in node._parameter_overrides.items()}
        self._settings = {kind: kind.pop_from(dict(given)) for kind in kinds}
        for name, (_, item) in self._declared.items():
            default = list(item.default) if isinstance(item.default, tuple) else item.default
            node.declare_parameter(name, default, _descriptor(item))
        self.complaints = _misspellings([name for name in given if not node.has_parameter(name)])
        # Set while the node is configured. Until then, any setting may change.
        self.on_change: Callable[[], None] | None = None
        node.add_on_set_parameters_callback(self._set)

    def __getitem__(self, kind: type[S]) -> S:
        return cast(S, self._settings[kind])

    def _set(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        settings = dict(self._settings)
        try:
            for parameter in (each for each in parameters if each.name in self._declared):
                kind, item = self._declared[parameter.name]
                changed = replace(settings[kind], **{item.name: parameter.value})
                if self.on_change and not item.live and changed != settings[kind]:
                    raise InputError(f"{item.name} can only change while the node is unconfigured")
                settings[kind] = changed
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        if self.on_change:
            self.on_change()
        return SetParametersResult(successful=True)


def _descriptor(item: Setting) -> ParameterDescriptor:
    # Typed dynamically so that `10` serves for `10.0`; the settings check the types themselves.
    fields: dict[str, Any] = {"additional_constraints": item.range, "dynamic_typing": True}
    if item.limits:
        low, high = map(type(item.default), item.limits)
        if isinstance(item.default, float):
            fields["floating_point_range"] = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            fields["integer_range"] = [IntegerRange(from_value=low, to_value=high, step=1)]
    return ParameterDescriptor(description=item.description, **fields)


def _misspellings(names: Sequence[str]) -> list[str]:
    """A params file may give one node's parameters to all, so only what none has is wrong."""
    known = {item.name for kinds in PARAMETERS.values() for k in kinds for item in k.declared()}
    complaints = []
    for name in names:
        if name not in known and not name.startswith("qos_overrides."):
            guess = "".join(f"; did you mean {each}?" for each in get_close_matches(name, known, 1))
            complaints.append(f"There is no parameter {name}{guess}")
    return complaints
