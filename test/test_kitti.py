import csv

import numpy as np
import pytest
from benchmark_data import CALIBRATION
from helpers import aol, refusal


@pytest.fixture
def drive(tmp_path):
    """North at 2 m/s, towards someone who stands 20 m north of the start and 3 m east."""
    labels, poses = [], []
    for frame in range(20):
        depth = 20 - 1.1 - 0.2 * frame
        left, right = (620 + (700 * (3 + side) + 42) / depth for side in (-0.25, 0.25))
        top, bottom = (180 + 700 * below / depth for below in (1.65 - 1.75, 1.65))
        for name, kind in enumerate(("Pedestrian", "Car")):
            box = f"{left} {top} {right} {bottom}"
            labels.append(f"{frame} {name} {kind} 0 0 0 {box} 1.75 0.5 0.5 3 1.65 {depth} 0")
        poses.append(
            f"{49 + np.degrees(0.2 * frame / 6378137):.12f} 8.4 110 0 0 {np.pi / 2}" + " 0" * 24
        )
    for name, text in (
        ("labels", "\n".join(labels)),
        ("oxts", "\n".join(poses)),
        ("calib", CALIBRATION),
    ):
        (tmp_path / f"{name}.txt").write_text(text)
    return (
        "convert",
        "labels.txt",
        "--size",
        "1242x375",
        "--oxts",
        "oxts.txt",
        "--calib",
        "calib.txt",
        "--out",
        "bag",
    )


def test_a_kitti_drive_becomes_a_bag_that_gives_metres(drive, tmp_path):
    assert "20 rows of other classes (Car) left out" in aol(*drive, cwd=tmp_path).stderr
    aol("predict", "bag", "--ground", "--out", "out.csv", cwd=tmp_path)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert {(row["id"], row["frame_id"]) for row in rows} == {("0", "odom")}
    assert [float(rows[-1][axis]) for axis in "xyz"] == pytest.approx((3, 20, 0), abs=0.2)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("oxts", "49 8.4 110 0 0 0\n", "oxts.txt: ends after 1 frames"),
        ("oxts", "", "is empty; expected rows of latitude"),
        ("calib", "P2: 1 2 3", "expected P2, R_rect"),
        ("calib", "P0: 1 2 3", "has no P2"),
    ],
)
def test_a_file_that_does_not_fit_is_named(drive, tmp_path, name, text, cause):
    (tmp_path / f"{name}.txt").write_text(text)
    assert cause in refusal(*drive, cwd=tmp_path)
    assert not (tmp_path / "bag").exists()
