"""Joins recordings end to end, as if one camera had been carried from place to place."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from aol_ros.common.clock import NS_PER_S
from aol_ros.people.frames import Frame

CUT_NS = NS_PER_S // 10


def splice(pieces: Iterable[Sequence[Frame]]) -> tuple[list[Frame], list[float]]:
    """The frames, numbered anew, and the second at which each piece starts. No id spans a cut."""
    frames: list[Frame] = []
    starts = []
    for index, piece in enumerate(pieces):
        start_ns = frames[-1].detections.stamp_ns + CUT_NS if frames else NS_PER_S
        starts.append(start_ns / NS_PER_S - 1)
        shift = start_ns - piece[0].detections.stamp_ns
        for frame in piece:
            seen = frame.detections
            ids = tuple(f"{index}/{name}" for name in seen.ids)
            motion = tuple(
                replace(step, start_ns=step.start_ns + shift, end_ns=step.end_ns + shift)
                for step in frame.motion
            )
            seen = replace(seen, stamp_ns=seen.stamp_ns + shift, ids=ids, number=len(frames) + 1)
            time = (seen.stamp_ns - NS_PER_S) / NS_PER_S
            frames.append(replace(frame, time=time, detections=seen, motion=motion))
    return frames, starts
