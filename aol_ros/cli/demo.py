"""aol demo"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.live import play_and_score
from aol_ros.cli.options import positive
from aol_ros.recordings.demo_street import FPS, SIZE, demo_shots


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--seconds", type=positive, default=30.0, help="(default: 30)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the people and the shake")
    parser.add_argument(
        "--out", type=Path, default=Path("aol_demo.mp4"), help="the video (default: aol_demo.mp4)"
    )


def run(options: Namespace) -> None:
    count = max(2, round(options.seconds * FPS))
    play_and_score(demo_shots(count, abs(options.seed)), count, FPS, SIZE, options.out)
    print(
        "The network was pretrained on such streets, so it has little to learn here, and the action"
        "\nmodel has never seen drawn people. Try `aol evaluate` on a recording of your own."
    )
