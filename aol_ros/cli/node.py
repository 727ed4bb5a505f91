"""aol node"""

import gc
from argparse import ArgumentParser, Namespace
from importlib import import_module

from aol_ros.nodes.settings import PARAMETERS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=PARAMETERS)
    parser.epilog = "Parameters and remappings follow --ros-args, as for any ROS 2 node."


def run(options: Namespace) -> None:
    gc.disable()  # imports leave next to no garbage, and looking for it takes a tenth of their time
    from aol_ros.nodes.support.lifecycle import ManagedNode
    from aol_ros.nodes.support.running import ros, spin

    module = import_module(f"aol_ros.nodes.{options.name}")
    gc.freeze()
    gc.enable()
    work = getattr(module, options.name.title().replace("_", "") + "Node")
    with ros(options.ros_args):
        spin(ManagedNode(options.name, work))
