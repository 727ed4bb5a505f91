"""A few of the random encounters of `aol benchmark hazards`, and the scoring of presence."""

from collections import Counter

import numpy as np
import pytest
from benchmark_data import write_drive
from helpers import numbered, seen

from aol_ros.benchmarks.hazards import judge, score_encounter
from aol_ros.benchmarks.presence import presence_in_metres, presence_in_pixels
from aol_ros.common.sizes import ImageSize
from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import read_labels
from aol_ros.simulation.encounters import KINDS, random_encounter
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings


def test_someone_close_by_is_in_the_cloud_and_not_too_far():
    network, total = load_network("ground"), Counter()
    # Legs that are hidden from first sight cannot be told from someone further away.
    for kind in set(KINDS) - {"hidden_at_first"}:
        counts = Counter()
        for seed in range(2):
            pipeline = Pipeline({"ground": Forecaster(network, ForecasterSettings(frozen=True))})
            counts += score_encounter(random_encounter(kind, seed), pipeline)
        assert counts["right"] > 0.7 * counts["frames"], kind
        total += counts
    assert total["missing"] + total["too_far"] + total["too_near"] < 0.04 * total["frames"]


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [
        ([], "missing"),
        ([2 + 1.1j, -1], "missing"),
        ([2.4 + 0.3j, 9], "right"),
        ([2.6], "too_far"),
        ([5], "too_far"),
        ([0.8, 5], "too_near"),
    ],
)
def test_the_cloud_is_judged_by_its_rings_along_the_line_of_sight(shown, verdict):
    assert (
        judge(np.array(shown, complex), 2 + 0j)
        == judge(np.array(shown, complex) * 1j, 2j)
        == verdict
    )


def test_presence_in_metres_judges_only_those_within_ten_metres_and_in_view(tmp_path):
    places = np.array([[(0.5, 9 + n / 5), (-2, 25)] for n in range(12)])  # the car keeps pace
    write_drive(tmp_path, places)
    drive, size = KittiDrive(tmp_path / "oxts.txt", tmp_path / "calib.txt"), ImageSize(1242, 375)
    shots = list(Stream("", tmp_path / "gt.csv", 10, size).open().shots(drive))
    shots[9] = shots[9]._replace(detections=shots[9].detections.select(np.zeros(2, bool)))
    people = Pipeline().run((new for shot in shots for new in shot.inputs()), People)
    assert presence_in_metres(people, read_labels(tmp_path / "label_people.txt"), drive, size) == {
        "detected": Counter(labels=12, missed=1, outputs=11, false=0),
        "tracked": Counter(labels=12, missed=0, outputs=12, false=0),
    }


def test_presence_counts_a_bridged_miss_as_found_and_a_lingering_person_as_false():
    ann, far = (320, 240, 80, 200), {"b": (100, 240, 20, 50)}
    labels = numbered(seen(n / 10, **({"ann": ann} if n < 20 else {}), **far) for n in range(21))
    found = numbered(seen(n / 10, **({} if n in (10, 20) else {"ann": ann})) for n in range(21))
    people = Pipeline().run((frame.detections for frame in found), People)
    assert presence_in_pixels(people, labels) == {
        "detected": Counter(labels=20, missed=1, outputs=19, false=0),
        "tracked": Counter(labels=20, missed=0, outputs=21, false=1),
    }
