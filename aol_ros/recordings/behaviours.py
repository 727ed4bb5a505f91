"""What JAAD's and PIE's pedestrians do in each frame, as their makers labelled it."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.tables import read_table


class Behaviour(NamedTuple):
    """Of one track. A label is 1 or 0, and -1 for a bystander, who has none and never crosses."""

    frames: np.ndarray
    walking: np.ndarray
    crossing: np.ndarray


def read_behaviours(video: Stream) -> dict[str, Behaviour]:
    """By id."""
    tracks = defaultdict(list)
    with read_table(_beside(video, "labels"), "frame", "id", "walking", "crossing") as rows:
        for row in rows:
            tracks[row["id"]].append([int(row[name]) for name in ("frame", "walking", "crossing")])
    return {name: Behaviour(*np.transpose(sorted(rows))) for name, rows in tracks.items()}


def clip_of(video: Stream) -> Path | None:
    """A few of the videos come with their pictures."""
    path = _beside(video, "video").with_suffix(".mp4")
    return path if path.is_file() else None


def _beside(video: Stream, folder: str) -> Path:
    return video.tracks.parents[1] / folder / video.tracks.name
