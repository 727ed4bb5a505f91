"""Parses the command line, runs the subcommand, and turns its failure into one line."""

import gc
import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from aol_ros import __version__
from aol_ros.cli.support.subcommands import add_subcommands
from aol_ros.common.errors import InputError

COMMANDS = {
    "demo": "run the nodes on a simulated street and show the result",
    "node": "run one node",
    "convert": "turn a MOT file and its video into a rosbag2",
    "play": "play a rosbag2 with /clock",
    "predict": "forecast a bag or MOT file offline, into a CSV file",
    "render": "draw a recording's forecasts and labels, as a video",
    "evaluate": "give a verdict on the forecasts of your recordings",
    "action": "label clips by what is starting to happen in them",
    "train": "train a forecasting network or an action model",
    "soak": "check that memory and error stay level over a long run",
    "benchmark": "reproduce a documented figure",
}
ENVIRONMENT = {
    # The networks are too small to gain from threads, and a robot has other uses for its cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # An unreadable video is reported once, by us.
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
    "OPENCV_LOG_LEVEL": "ERROR",
}
INTERRUPTED = 128 + signal.SIGINT


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    # Collect garbage less often: loading torch and decoding a message each make many objects.
    gc.set_threshold(20_000)

    parser = Parser(prog="aol", description="Pedestrian forecasts that keep learning on the job.")
    parser.add_argument("--version", action="version", version=f"aol {__version__}")
    try:
        add_subcommands(parser, "aol_ros.cli", COMMANDS, words)
        options = parser.parse_args(words[:split])
        options.ros_args = words[split:]
        options.run(options)
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        return _fail(f"{sys.executable} cannot import {error.name}; see Install in the README")
    except KeyboardInterrupt:
        return 0 if words[:1] in (["node"], ["play"]) else INTERRUPTED
    finally:
        gc.freeze()  # or the last collection would take a tenth of a short command's time
    return 0


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    # A terminal and `ros2 launch` may each send one; the second must not cut the clean-up short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _fail(message: str) -> int:
    print(f"aol: {message}", file=sys.stderr)
    return 1
