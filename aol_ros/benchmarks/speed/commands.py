"""Times each command and the Python API, on a recording and on one that is ten times as long."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter

import numpy as np
import psutil

from aol_ros.benchmarks.speed.core import Timing
from aol_ros.common.errors import InputError
from aol_ros.live.processes import AOL
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.mp4 import mp4_writer
from aol_ros.recordings.shots import Shot
from aol_ros.simulation.demo_street import FPS, SIZE, demo_shots

SHORT_S, TIMES, SEED = 6, 10, 7
TRACKS = f"tracks.txt --fps {FPS} --size {SIZE}"
COMMANDS = {
    "predict, MOT": f"predict {TRACKS} --out out.csv",
    "predict, MOT and video": "predict tracks.txt --video video.mp4 --out out.csv",
    "predict, bag": "predict bag --out out.csv",
    "predict --labels": f"predict {TRACKS} --labels labels.csv --out out.csv",
    "predict --ground": "predict bag --ground --out out.csv",
    "predict --ground --modes": "predict bag --ground --modes --out out.csv",
    "evaluate": f"evaluate {TRACKS} --out out.html",
    "evaluate --ground": "evaluate bag --ground --out out.html",
    "render": "render bag --out out.mp4",
    "render --ground": "render bag --ground --out out.mp4",
    "convert": "convert tracks.txt --video video.mp4 --out converted",
    "train trajectory": f"train trajectory {TRACKS} --out out.safetensors",
    "action": "action video.mp4 --out out.csv",
    "Python API": "",
}
API = f"""
import numpy as np
from aol_ros import Predictor
predictor, rows = Predictor({tuple(SIZE)}, "xywh"), np.loadtxt("tracks.txt", delimiter=",")
for each in np.split(rows, 1 + np.flatnonzero(np.diff(rows[:, 0]))):
    predictor.predict(each[0, 0] / {FPS}, each[:, 2:], each[:, 1])
    predictor.learn()
"""
DECLINED = "nothing was written"  # tuning may rightly end so


def commands() -> Iterator[Timing]:
    with TemporaryDirectory() as short, TemporaryDirectory() as long:
        for folder, seconds in ((short, SHORT_S), (long, TIMES * SHORT_S)):
            _record(Path(folder), round(seconds * FPS))
        for name, words in COMMANDS.items():
            command = [*AOL, *words.split()] if words else [sys.executable, "-c", API]
            (beside, least), (ours, most) = (_run(command, folder) for folder in (short, long))
            yield Timing(f"{name} / a tenth", ours, beside, "s", f"{most:.0f} MB, {least:.0f} MB")


def _record(folder: Path, frames: int) -> None:
    """The same simulated street as a bag, and as a MOT file with its video."""
    rows: list[np.ndarray] = []

    def shots() -> Iterator[Shot]:
        for number, shot in enumerate(demo_shots(frames, SEED), start=1):
            assert shot.image is not None
            video.write(shot.image)
            for name, box in zip(shot.detections.ids, shot.detections.boxes, strict=True):
                rows.append(np.r_[number, int(name), box[:2] - box[2:] / 2, box[2:]])
            yield shot

    with mp4_writer(folder / "video.mp4", FPS, SIZE) as video:
        write_bag(folder / "bag", shots(), SIZE)
    np.savetxt(folder / "tracks.txt", rows, "%.9g", ",")


def _run(command: list[str], folder: str) -> tuple[float, float]:
    """Its seconds, and the most megabytes that its processes were seen to hold."""
    with TemporaryFile("w+") as log:
        started, peak = perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = process, *process.children()
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(0.05)
        took = perf_counter() - started
        log.seek(0)
        if process.returncode and DECLINED not in (said := log.read()).lower():
            raise InputError(f"{' '.join(command)} failed: {said[-300:]}")
    return took, peak / 1e6
