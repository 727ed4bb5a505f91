"""The examples behind the pedestrian labels: simulated scenes, and JAAD's and PIE's people."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aol_ros.action.pedestrians.classes import (
    CLASSES,
    CROSSING_NOTICE_S,
    STANDING,
    START_NOTICE_S,
    STARTING,
    STOP_NOTICE_S,
    STOPPING,
    WALKING,
    lately,
    soon,
)
from aol_ros.action.pedestrians.cues import Cues
from aol_ros.action.pedestrians.history import History, Past
from aol_ros.action.pedestrians.training import Truths
from aol_ros.common.clock import NS_PER_S
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.pipeline import Input, Pipeline
from aol_ros.recordings.behaviours import Behaviour, clip_of, read_behaviours
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.video import Video
from aol_ros.simulation.augmentation import shaken
from aol_ros.simulation.labelled_scenes import LabelledScene

SAMPLED_FRAMES = 60  # of a simulated scene; neighbours in time add little but memory


class Seen(NamedTuple):
    """A row for each person in each frame."""

    past: Past
    frames: np.ndarray
    ids: np.ndarray

    def select(self, chosen: np.ndarray) -> "Seen":
        return Seen(self.past.select(chosen), self.frames[chosen], self.ids[chosen])


def watch(recording: Iterable[Input], every: int = 1) -> Seen:
    """What the labeller is given in this recording, in every so many frames."""
    history, pasts, frames, ids = History(), list[Past](), [], []
    for result in Pipeline().play(recording):
        if isinstance(result, Frame):
            for step in result.motion:
                history.add_camera_step(step)
        elif isinstance(result, People):
            past = history.update(Cues.of(result))
            if result.number % every == 0 or not pasts:
                pasts.append(past)
                frames += [result.number] * len(past.rows)
                ids += [result.ids[row] for row in past.rows]
    joined = (np.concatenate(each, dtype=np.float32) for each in zip(*pasts, strict=True))
    return Seen(Past(*joined), np.array(frames, dtype=int), np.array(ids, dtype=str))


def simulated(scene: LabelledScene) -> Truths:
    frames, people = scene.classes.shape
    seen = watch(scene.inputs, 1 + frames // SAMPLED_FRAMES)
    seen = seen.select(np.isin(seen.ids, np.arange(people).astype(str)))  # not a mistaken track
    allowed = np.eye(len(CLASSES), dtype=bool)[scene.classes[seen.frames, seen.ids.astype(int)]]
    return Truths(seen.past, allowed, np.zeros(len(allowed), bool))


def recorded(video: Stream, rng: np.random.Generator) -> Iterator[Truths]:
    """As it was labelled, then from a worse camera and tracker, then with its camera's motion."""
    behaviours = read_behaviours(video)
    for recording in _versions(video, rng):
        seen = watch(recording)
        seen = seen.select(np.isin(seen.ids, list(behaviours)))
        allowed, crossing = np.zeros((len(seen.ids), len(CLASSES)), bool), np.zeros(len(seen.ids))
        for name, behaviour in behaviours.items():
            own = seen.ids == name
            rows = np.searchsorted(behaviour.frames[:-1], seen.frames[own])
            allowed[own] = _allowed(behaviour, video.fps)[rows]
            crossing[own] = soon(behaviour.crossing == 1, CROSSING_NOTICE_S * video.fps)[rows]
        yield Truths(seen.past, allowed, crossing.astype(bool))


def _versions(video: Stream, rng: np.random.Generator) -> Iterator[Iterable[Input]]:
    clean = [new for new in video.open() if not isinstance(new, Detections) or new.ids]
    yield clean
    frames, noisy = list(Pipeline().frames(clean)), clean[:1]
    first = frames[0].detections
    for frame in shaken(frames, video.fps, video.size, rng):
        elapsed = round((frame.detections.stamp_ns - first.stamp_ns) / NS_PER_S * video.fps)
        noisy += [*frame.motion, replace(frame.detections, number=first.number + elapsed)]
    yield noisy
    if clip := clip_of(video):
        yield video.open(Video(clip))


def _allowed(behaviour: Behaviour, fps: float) -> np.ndarray:
    """They are labelled only as walking or not. A start or a stop lies about each change."""
    walks, stands = behaviour.walking == 1, behaviour.walking == 0
    allowed, unknown = np.zeros((len(walks), len(CLASSES)), bool), ~(walks | stands)
    allowed[:, WALKING], allowed[:, STANDING] = ~stands, ~walks
    start, stop = START_NOTICE_S * fps, STOP_NOTICE_S * fps
    allowed[:, STARTING] = unknown | (soon(walks, start) & lately(stands, start))
    allowed[:, STOPPING] = unknown | (soon(stands, stop) & lately(walks, start))
    return allowed
