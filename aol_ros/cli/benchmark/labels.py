"""aol benchmark labels"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from aol_ros.action.pedestrians.classes import CLASSES
from aol_ros.action.types import UNDECIDED
from aol_ros.benchmarks.kitti import label_places
from aol_ros.benchmarks.labels import (
    FALL_LIMIT_S,
    Agreement,
    SpeedProtocol,
    against_behaviours,
    label_all,
    watch_encounter,
    without_lens,
)
from aol_ros.benchmarks.places import listed_places
from aol_ros.benchmarks.streams import sequence_streams
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.recordings.behaviours import clip_of, read_behaviours
from aol_ros.recordings.datasets import video_streams
from aol_ros.recordings.tables import read_table
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import read_labels
from aol_ros.recordings.video import Video
from aol_ros.simulation.encounters import random_encounter

CROSSROADS = "crossroads"
PAVEMENTS = ("ETH-Sunnyday", "ETH-Bahnhof")
KITTI_STILL = 0.3  # m/s; its labels drift more than a head tracker does
NO_FALLS = ("walker", "sits", "legs_hidden", "hidden_at_first", "out_of_view", "child", "overhead")
FALLS, FIRST_SEED = 200, 7000


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    text = f"any of {', '.join(PARTS)} (default: all)"
    parser.add_argument(
        "--only", nargs="+", default=PARTS, choices=PARTS, metavar="PART", help=text
    )


def run(options: Namespace) -> None:
    for name in options.only:
        PARTS[name](options.data)
        print(flush=True)


def _crossroads(data: Path) -> None:
    recording = listed_places(data)[CROSSROADS]
    with read_table(data / "places" / f"{CROSSROADS}_labels.csv", "id", "label") as rows:
        kinds = {row["id"]: row["label"] for row in rows}
    labels = label_all(recording)
    _print_heading("lead, s", "false starts")
    for title, parities in (("everyone", (0, 1)), ("odd ids", (1,))):
        chosen = {name: kind for name, kind in kinds.items() if int(name) % 2 in parities}
        places = {
            (frame, name): place
            for frame, people in recording.frames.items()
            for name, *place in people
            if name in chosen
        }
        protocol = SpeedProtocol(places, recording.fps)
        lead = protocol.lead(labels, (name for name in chosen if chosen[name] == "starting"))
        false = protocol.false_starts(
            labels, (name for name in chosen if chosen[name] == "waiting")
        )
        _print_row(f"{CROSSROADS}, {title}", protocol.pairs(labels), lead, false)


def _jaad(data: Path) -> None:
    pairs: dict[str, list[tuple[str, bool]]] = {"all": [], "clips, boxes": [], "clips, video": []}
    for video in progress(video_streams(data, "jaad", ["test"]), "JAAD", "video"):
        behaviours = read_behaviours(video)
        pairs["all"] += (found := list(against_behaviours(label_all(video.open()), behaviours)))
        if clip := clip_of(video):
            pairs["clips, boxes"] += found
            pairs["clips, video"] += against_behaviours(
                label_all(video.open(Video(clip))), behaviours
            )
    _print_heading()
    for title, found in pairs.items():
        _print_row(f"JAAD, {title}", found)


def _kitti(data: Path) -> None:
    pairs: dict[str, list[tuple[str, bool]]] = {"with odometry": [], "boxes alone": []}
    for stream in progress(sequence_streams(data, "kitti"), "KITTI", "drive"):
        folder = stream.tracks.parent
        drive = KittiDrive(folder / "oxts.txt", folder / "calib.txt")
        tracks = replace(stream, tracks=folder / "label_people.txt")
        if len((labelled := read_labels(tracks.tracks)).rows):
            places = {
                (int(f), f"{n:.0f}"): at for (f, n), at in label_places(labelled, drive).items()
            }
            protocol = SpeedProtocol(places, stream.fps)
            inputs = [new for shot in tracks.open().shots(drive) for new in shot.inputs()]
            for found, given in zip(pairs.values(), (inputs, without_lens(inputs)), strict=True):
                found += protocol.pairs(label_all(given), KITTI_STILL)
    _print_heading()
    for title, found in pairs.items():
        _print_row(f"KITTI, {title}", found)


def _pavements(data: Path) -> None:
    names = (*CLASSES, UNDECIDED)
    print(f"{'% of rows':32}", *(f"{name:>9}" for name in names))
    for stream in sequence_streams(data, "mot15"):
        for boxes in ("gt", "tracker_sort", "det_frcnn") if stream.name in PAVEMENTS else ():
            tracks = replace(stream, tracks=stream.tracks.with_stem(boxes))
            counts = Counter(label_all(tracks.open()).values())
            shares = (100 * counts[name] / counts.total() for name in names)
            print(f"{f'{stream.name}/{boxes}':32}", *(f"{share:9.2f}" for share in shares))


def _falls(_data: Path) -> None:
    print(f"{'':32}", *(f"{x:>12}" for x in ("falls", "down in time", "median, s", "false down")))
    for title, calibrated in (("calibrated", True), ("boxes alone", False)):
        kinds = [*["falls"] * FALLS, *NO_FALLS * (FALLS // 10)]
        scenes = (random_encounter(kind, FIRST_SEED + n) for n, kind in enumerate(kinds))
        seen = [
            watch_encounter(each, calibrated)
            for each in progress(scenes, title, "scene", len(kinds))
        ]
        delays = np.array([fall.delay for fall in seen[:FALLS] if fall.in_view])
        false = np.mean([fall.down_share for fall in seen[FALLS:]])
        figures = np.mean(delays <= FALL_LIMIT_S), np.median(delays), false
        print(f"{title:32} {len(delays):12}", *(f"{figure:12.3f}" for figure in figures))


def _print_heading(*more: str) -> None:
    print(f"{'':32}", *(f"{name:>12}" for name in (*Agreement._fields, *more)))


def _print_row(title: str, pairs: Iterable[tuple[str, bool]], *more: float) -> None:
    if found := list(pairs):
        print(f"{title:32}", *(f"{figure:12.3f}" for figure in (*Agreement.of(found), *more)))


PARTS = {
    "crossroads": _crossroads,
    "jaad": _jaad,
    "kitti": _kitti,
    "pavements": _pavements,
    "falls": _falls,
}
