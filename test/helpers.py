"""Small inputs whose right answers are known."""

import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from forks import Fork

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.live.processes import AOL
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.mp4 import mp4_writer

SIZE = ImageSize(640, 480)
CAMERA = ("--fps", "15", "--size", "320x240")


def seen(seconds, score=1.0, **boxes):
    """Detections at that time, such as `seen(0.1, ann=(x, y, width, height))`."""
    cells = np.array(list(boxes.values()), dtype=float).reshape(-1, 4)
    return Detections(round(seconds * NS_PER_S), tuple(boxes), cells, np.full(len(boxes), score))


def numbered(detections, size=SIZE):
    """Tracked frames, numbered from 0."""
    found = (replace(each, number=number) for number, each in enumerate(detections))
    return list(Pipeline(size=size).frames(found))


def frames_of(recording, **options):
    return list(Pipeline(**options).frames(recording))


def step(forecaster, frame):
    """As the node does it, which trains apart from this."""
    forecasts = forecaster.predict(frame)
    forecaster.learn()
    return forecasts


def frame_of(detections, motion=()):
    return Frame(detections.stamp_ns / NS_PER_S, detections, SIZE, motion)


def walker(seconds):
    return (100 + 50 * seconds, 240, 40, 100)


def swaying(seconds, score=1.0):
    """Four people on a slow swing: easy to learn, and unlike anything that pretraining showed."""
    boxes = {
        f"p{i}": (120 + 130 * i + 60 * np.sin(3 * seconds + 1.7 * i), 240, 40, 100)
        for i in range(4)
    }
    return seen(seconds, score, **boxes)


def write_mot(path, frames):
    rng = np.random.default_rng(0)
    rows = [
        f"{frame},{person},{20 + 70 * person + (1 - person) * frame + rng.normal(0, 0.5):.2f},"
        f"{80 + 4 * np.sin(frame / 3):.2f},20,{50 + frame / 10:.2f},0.9,-1,-1,-1\n"
        for frame in range(1, frames + 1)
        for person in range(3)
        if frame != 40 and (person != 2 or frame > 20)
    ]
    path.write_text("".join(rows))


def write_video(path, frames, size=(320, 240)):
    with mp4_writer(path, 15, ImageSize(*size)) as video:
        for frame in range(frames):
            video.write(np.full((size[1], size[0], 3), 40 + 2 * frame, dtype=np.uint8))


def write_gesture(path, kind, seed, frames=24):
    """A textured blob that goes `up`, `down` or stays put, before a textured wall, at 30 Hz."""
    rng = np.random.default_rng(seed)
    wall, blob = (
        cv2.resize(rng.integers(256, size=(9, 9, 3), dtype=np.uint8), size)
        for size in ((160, 120), (40, 40))
    )
    x, speed = rng.integers(20, 100), {"up": -1.5, "down": 1.5}.get(kind, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Its own codec, so that what models learn from these clips does not depend on our encoder.
    video = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), 30, (160, 120)
    )
    for frame in range(frames):
        image, y = wall.copy(), round(40 + speed * frame)
        image[y : y + 40, x : x + 40] = blob
        video.write(image)
    video.release()


def panning(frames, fps=15, size=(640, 480)):
    """A swaying camera's view of a wall: someone standing before it, the image, and its shift."""
    rng = np.random.default_rng(0)
    wall = cv2.resize(rng.integers(256, size=(60, 80, 3), dtype=np.uint8), size)
    for frame in range(frames):
        shift = np.array([25 * np.sin(frame / 3), 8 * np.sin(frame / 2)])
        image = cv2.warpAffine(
            wall, np.column_stack([np.eye(2), shift]), size, borderMode=cv2.BORDER_REFLECT
        )
        yield seen(1 + frame / fps, ann=(*shift + 200, 40, 100)), image, shift


def aol(*arguments, check=True, cwd=None, fresh=False, **options):
    """Forked, unless it is to be `fresh` or has further options of `subprocess.run`."""
    words = list(map(str, arguments))
    if fresh or options:
        result = subprocess.run(
            [*AOL, *words], cwd=cwd, capture_output=True, text=True, timeout=300, **options
        )
    else:
        with TemporaryDirectory() as folder:
            streams = Path(folder, "stdout"), Path(folder, "stderr")
            with Fork(words, *streams, cwd) as process:
                status = process.wait(300)
            result = subprocess.CompletedProcess(words, status, *map(Path.read_text, streams))
    assert not check or result.returncode == 0, result.stderr
    return result


def refusal(*arguments, **options):
    """The one line with which the command fails."""
    result = aol(*arguments, check=False, **options)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line
