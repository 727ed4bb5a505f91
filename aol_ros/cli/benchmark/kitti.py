"""aol benchmark kitti"""

from argparse import ArgumentParser, Namespace
from dataclasses import astuple, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import nn

from aol_ros.benchmarks.kitti import KittiProtocol
from aol_ros.benchmarks.streams import sequence_streams
from aol_ros.cli.support.options import add_data, add_settings, read_settings
from aol_ros.cli.support.recordings import progress_through
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import read_labels
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import configured_network
from aol_ros.trajectory.settings import ForecasterSettings

BOXES = ("gt", "tracker_ciwt")


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--sequences", nargs="+", default=["0016", "0019"], metavar="NAME")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    network = configured_network(settings, on_ground=True)
    print(f"{'median':>32} {'2 s ahead, from the label [m]':>39} {'from the estimate [m]':>22}")
    columns = ("boxes", "range", "samples", *("line", "AOL", "ratio") * 2, "in 90%")
    print(f"{'':17}", *(f"{name:>7}" for name in columns))
    for boxes in BOXES:
        for stream in sequence_streams(options.data, "kitti"):
            if stream.name in options.sequences:
                tracks = replace(stream, tracks=stream.tracks.with_stem(boxes))
                print(f"{stream.name} {boxes:12}", *_measure(tracks, network, settings), flush=True)


def _measure(stream: Stream, network: nn.Module, settings: ForecasterSettings) -> list[str]:
    folder, tracks = stream.tracks.parent, stream.open()
    drive = KittiDrive(folder / "oxts.txt", folder / "calib.txt")
    with TemporaryDirectory() as scratch:  # the way that a user's data goes
        write_bag(Path(scratch, "bag"), tracks.shots(drive), stream.size)
        recording = progress_through(BagRecording(Path(scratch, "bag"), metres=True), stream.name)
        answers = list(Pipeline({"ground": Forecaster(network, settings)}).run(recording, InMetres))
    located = [people for people, _ in answers]
    protocol = KittiProtocol(
        read_labels(folder / "label_people.txt"), drive, stream.frames(), located
    )
    cells = [f"{len(protocol.range_errors):7}"]
    if len(protocol.range_errors):
        cells += [f"{np.median(protocol.range_errors):7.1%}", f"{len(protocol):7}"]
    if len(protocol):
        errors, coverage = protocol.score(answers)
        for line, error in zip(astuple(protocol.best_line()), astuple(errors), strict=True):
            cells += [f"{line:7.3f} {error:7.3f} {error / line:7.3f}"]
        cells.append(f"{coverage:7.1%}")
    return cells
