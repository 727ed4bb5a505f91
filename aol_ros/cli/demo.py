"""aol demo"""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.live import play_and_score
from aol_ros.cli.support.options import positive
from aol_ros.cli.support.progress import progress
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.simulation.demo_street import FPS, SIZE, demo_shots


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--seconds", type=positive, default=30.0, help="(default: 30)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the people and the shake")
    parser.add_argument(
        "--out", type=Path, default=Path("aol_demo.mp4"), help="the video (default: aol_demo.mp4)"
    )
    parser.add_argument("--rviz", action="store_true", help="watch it in rviz2")
    parser.add_argument("--bag", type=Path, help="only record the street, for `ros2 launch`")


def run(options: Namespace) -> None:
    count = max(2, round(options.seconds * FPS))
    shots = demo_shots(count, abs(options.seed))
    if options.bag:
        if options.bag.exists():
            raise InputError(f"{options.bag}: exists already; choose another name or remove it")
        with staged(options.bag) as draft:
            write_bag(draft, progress(shots, "Recording", "frame", count), SIZE)
        print(f"Wrote {options.bag}")
        return
    if options.rviz and not shutil.which("rviz2"):
        raise InputError("rviz2 is not installed; without --rviz, the demo writes a video")
    play_and_score(shots, count, FPS, SIZE, options.out, options.rviz)
    print(
        "The network was pretrained on such streets, so it has little to learn here."
        "\nTry `aol evaluate` on a recording of your own."
    )
