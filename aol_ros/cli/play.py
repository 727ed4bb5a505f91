"""aol play"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from aol_ros.cli.support.options import positive
from aol_ros.cli.support.recordings import print_remarks
from aol_ros.common.clock import NS_PER_S
from aol_ros.live.player import Player
from aol_ros.nodes.support.running import ros
from aol_ros.recordings.bags.reader import Bag


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="a folder, .mcap, .db3 or .bag")
    parser.add_argument("--rate", type=positive, default=1.0, help="times real speed (default: 1)")
    parser.add_argument("--loop", action="store_true", help="play until interrupted")
    parser.add_argument(
        "--wait",
        type=float,
        default=10.0,
        metavar="SECONDS",
        help="longest wait for a subscriber before starting (default: 10)",
    )
    text = "nodes that must be subscribed to the bag, or to a node that is"
    parser.add_argument("--wait-for", nargs="+", default=[], metavar="NODE", help=text)
    parser.epilog = "Remappings follow --ros-args, as for any ROS 2 node."


def run(options: Namespace) -> None:
    bag = Bag(options.bag)
    print_remarks(bag.path, said := list(bag.remarks))
    try:
        _play(bag, options)
    finally:  # Ctrl-C too, which is how a loop ends
        print_remarks(bag.path, [remark for remark in bag.remarks if remark not in said])


def _play(bag: Bag, options: Namespace) -> None:
    with ros(options.ros_args), ExitStack() as stack:
        player = Player(bag)
        stack.callback(player.destroy_node)  # or its shared memory would outlive the process
        player.wait_for_listeners(options.wait_for, options.wait)
        player.get_logger().info(f"Playing {bag.path} ({bag.duration_ns / NS_PER_S:.1f} s)")
        player.play(options.rate)
        while options.loop:
            player.play(options.rate)
        player.flush()
