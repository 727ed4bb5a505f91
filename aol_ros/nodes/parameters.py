"""Settings as ROS parameters."""

from typing import TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from aol_ros.settings import Settings

S = TypeVar("S", bound=Settings)


def declare(node: Node, kind: type[S]) -> S:
    values = {}
    for item in kind.declared():
        # Typed dynamically so that `10` serves for `10.0`; the settings check the types themselves.
        descriptor = ParameterDescriptor(
            description=item.description,
            additional_constraints=item.range,
            read_only=True,
            dynamic_typing=True,
        )
        values[item.name] = node.declare_parameter(item.name, item.default, descriptor).value
    return kind(**values)
