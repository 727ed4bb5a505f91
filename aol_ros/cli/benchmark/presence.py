"""aol benchmark presence"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aol_ros.benchmarks.presence import OUTPUTS, presence_in_metres, presence_in_pixels
from aol_ros.benchmarks.streams import sequence_streams
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import read_labels

# The defaults were chosen on these, so they are reported apart.
TUNED_ON = ("0016", "0019", "ETH-Bahnhof", "ETH-Pedcross2", "ETH-Sunnyday", "TUD-Stadtmitte")
Counts = dict[str, Counter[str]]


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    print(f"{'':31} {'missed':>17} {'false':>17}")
    print(f"{'':24} {'labels':>6}", *(f"{name:>8}" for name in OUTPUTS * 2))
    for dataset, results in (("KITTI", _kitti(options.data)), ("MOT15", _mot15(options.data))):
        found = dict(results)
        for name, counts in found.items():
            _print_row(name, counts)
        for title, tuned in (("tuned on", True), ("held out", False)):
            group = [counts for name, counts in found.items() if (name in TUNED_ON) == tuned]
            _print_row(
                f"{dataset}, {title}", {k: sum((c[k] for c in group), Counter()) for k in OUTPUTS}
            )


def _kitti(data: Path) -> Iterator[tuple[str, Counts]]:
    for stream in progress(sequence_streams(data, "kitti"), "KITTI", "sequence"):
        folder = stream.tracks.parent
        if (tracks := folder / "tracker_ciwt.csv").exists() and tracks.stat().st_size:
            drive = KittiDrive(folder / "oxts.txt", folder / "calib.txt")
            shots = replace(stream, tracks=tracks).open().shots(drive)
            people = Pipeline().run((new for shot in shots for new in shot.inputs()), People)
            yield (
                stream.name,
                presence_in_metres(
                    people, read_labels(folder / "label_people.txt"), drive, stream.size
                ),
            )


def _mot15(data: Path) -> Iterator[tuple[str, Counts]]:
    for stream in progress(sequence_streams(data, "mot15"), "MOT15", "sequence"):
        detections = replace(stream, tracks=stream.tracks.with_name("det_frcnn.csv")).open()
        yield stream.name, presence_in_pixels(Pipeline().run(detections, People), stream.frames())


def _print_row(name: str, counts: Counts) -> None:
    if labels := counts[OUTPUTS[0]]["labels"]:
        missed = (counts[each]["missed"] / labels for each in OUTPUTS)
        false = (counts[each]["false"] / max(1, counts[each]["outputs"]) for each in OUTPUTS)
        print(
            f"{name:24} {labels:6}", *(f"{share:8.1%}" for share in (*missed, *false)), flush=True
        )
