"""aol soak"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import islice
from time import monotonic

import numpy as np

from aol_ros.benchmarks.plaza import SIZE, plaza
from aol_ros.benchmarks.soak import PARTS, Reading, run_soak, summarise
from aol_ros.cli.support.options import positive
from aol_ros.cli.support.progress import progress
from aol_ros.common.errors import InputError
from aol_ros.live.harness import harnesses, serialised
from aol_ros.live.playback import READY
from aol_ros.nodes.support.subscriber import message_class
from aol_ros.recordings.shots import Shot

PEOPLE, FPS = 12, 5
IDS_PER_HOUR = 12_500
READINGS = 30 * PARTS
IMAGE_EVERY = 2  # frames; each image costs the features node a tenth of a second
# Some topics are computed only for a subscriber.
WATCHED = {
    "features": "aol_ros/msg/FeaturesArray",
    "overlay": "sensor_msgs/msg/Image",
    "markers": "visualization_msgs/msg/MarkerArray",
    "forecast_cloud": "sensor_msgs/msg/PointCloud2",
    "forecast_grid": "nav_msgs/msg/OccupancyGrid",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--minutes", type=positive, default=480.0, help="of stream (default: 480)")
    parser.add_argument("--live", action="store_true", help="through all five nodes, at real speed")


def run(options: Namespace) -> None:
    count = round(options.minutes * 60 * FPS)
    if count < 60 * FPS:
        raise InputError("a soak takes a minute at least")
    people = 0

    def shots() -> Iterator[Shot]:
        nonlocal people
        crowd = plaza(PEOPLE, FPS, stay_s=PEOPLE * 3600 / IDS_PER_HOUR - 1 / FPS)
        for shot in progress(islice(crowd, count), "Soaking", "frame", count):
            people = 1 + max(map(int, shot.detections.ids))
            yield shot

    started = monotonic()
    readings = list((_run_live if options.live else run_soak)(shots(), count // READINGS))
    took = (monotonic() - started) / 60
    print(f"{options.minutes:g} minutes with {people} ids took {took:.1f}. By eighths:")
    rows, faults = summarise(readings)
    for name, levels in rows.items():
        print(f"{name:22}", *(f"{level:7.{1 if level > 10 else 3}f}" for level in levels))
    if faults:
        raise InputError("; ".join(faults))


def _run_live(shots: Iterable[Shot], every: int) -> Iterator[Reading]:
    wall = np.random.default_rng(0).integers(256, size=(45, 80, 3), dtype=np.uint8)
    with harnesses("soak") as (harness,):
        processes = {name: harness.start_node(name) for name in READY}
        for topic, kind in WATCHED.items():
            harness.node.create_subscription(
                message_class(kind), topic, lambda _: None, 1, raw=True
            )
        harness.wait(lambda: all(harness.is_listening(*each) for each in READY.items()))
        started = monotonic()
        for count, shot in enumerate(shots, start=1):
            harness.send(
                serialised(shot._replace(image=None if count % IMAGE_EVERY else wall), SIZE)
            )
            harness.spin(started + count / FPS - monotonic())
            if count % every == 0 and count > 5 * FPS:
                health = harness.health["predictor"]
                yield Reading(
                    {name: process.memory_info().rss / 1e6 for name, process in processes.items()},
                    {k: float(health[f"{k} error over pretrained"]) for k in ("image", "ground")},
                )
