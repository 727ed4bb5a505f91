"""Starts and stops rclpy."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from aol_ros.common.errors import InputError
from aol_ros.nodes.support.lifecycle import ManagedNode


@contextmanager
def ros(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Signals stay with Python: rclpy's handler shuts the context down under running callbacks."""
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:  # rclpy's own error types are private
        cause = " ".join(str(error).split()).split(", at ")[0]
        raise InputError(f"cannot start ROS with `{' '.join(arguments)}`: {cause}") from error
    try:
        yield
    finally:
        rclpy.try_shutdown()


def spin(node: ManagedNode) -> None:
    """Run the node until the process is interrupted, which its timers let Python notice."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        node.start()
        while not _interrupted():
            try:
                executor.spin_once()
            except Exception as error:
                if not _interrupted():
                    node.fail("A callback", error)
    finally:
        node.release()
        node.destroy_node()


def _interrupted() -> bool:
    """rclpy's C code can turn a KeyboardInterrupt into another error, so that alone cannot tell.

    The `aol` command ignores every signal after the first, which does.
    """
    return signal.getsignal(signal.SIGTERM) is signal.SIG_IGN
