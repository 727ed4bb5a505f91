"""Early recognition under the protocols of the feature mapping paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aol_ros.action.model import likeliest_action
from aol_ros.action.paper.generators import Generator
from aol_ros.action.recognizer import Recognizer
from aol_ros.action.types import BACKGROUND, Clip
from aol_ros.recordings.clip_lists import ClipEntry

FRACTIONS = (0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
STEPS_AHEAD = (1, 5)


@dataclass(frozen=True)
class Split:
    train: list[Clip]
    test: list[Clip]


def jhmdb_splits(entries: Sequence[ClipEntry], clips: Sequence[Clip]) -> Iterator[Split]:
    for column in ("split", "split2", "split3"):
        roles = [(entry.columns[column], clip) for entry, clip in zip(entries, clips, strict=True)]
        yield Split(*([c for role, c in roles if role == wanted] for wanted in ("train", "test")))


def ut_splits(entries: Sequence[ClipEntry], clips: Sequence[Clip]) -> Iterator[Split]:
    """Leaves out one sequence at a time, and trains on the other nine of its set."""
    sets = {entry.group: entry.columns["split"] for entry in entries}
    for group in sorted(sets):
        yield Split(
            [c for c in clips if c.group != group and sets[c.group] == sets[group]],
            [c for c in clips if c.group == group],
        )


def accuracy(recognizer: Recognizer, classes: Sequence[str], clips: Sequence[Clip]) -> np.ndarray:
    """At each of FRACTIONS seen."""
    right = []
    for clip in clips:
        probabilities = recognizer.probabilities(clip, [clip.seen(part) for part in FRACTIONS])
        right.append([likeliest_action(p, classes)[0] == clip.label for p in probabilities])
    return np.mean(right, axis=0)


@torch.inference_mode()
def generation_error(generator: Generator, clips: Sequence[Clip], observe: float) -> np.ndarray:
    """Squared error at each of STEPS_AHEAD, over that of repeating the last frame seen."""
    errors = np.zeros((2, len(STEPS_AHEAD)))
    for clip in clips:
        x, seen = torch.from_numpy(clip.features[:, : generator.length]).float(), clip.seen(observe)
        following, state = generator(x[None, :seen], generator.blank_state(1))
        future = generator.roll_out(following[:, -1], state, max(STEPS_AHEAD))[0]
        for column, step in enumerate(STEPS_AHEAD):
            if seen + step <= len(x):
                guesses = torch.stack([future[step - 1], x[seen - 1]])
                errors[:, column] += (guesses - x[seen - 1 + step]).square().mean(dim=1).numpy()
    return errors[0] / errors[1]


@dataclass(frozen=True)
class Alarm:
    """What a live stream would have said during a clip."""

    truth: str
    labels: list[str]  # one for each frame that was not undecided

    @classmethod
    def during(cls, clip: Clip, recognizer: Recognizer, classes: Sequence[str]) -> "Alarm":
        trace = recognizer.probabilities(clip, range(1, len(clip.frames) + 1))
        guesses = (likeliest_action(probabilities, classes) for probabilities in trace)
        return cls(clip.label, [name for name, p in guesses if p > recognizer.tuning.threshold])


def alarm_rates(alarms: Sequence[Alarm]) -> tuple[float, float, float]:
    """Shares of background clips labelled, of actions labelled, and of actions labelled right."""
    actions = [alarm for alarm in alarms if alarm.truth != BACKGROUND]
    return (
        float(np.mean([bool(alarm.labels) for alarm in alarms if alarm.truth == BACKGROUND])),
        float(np.mean([bool(alarm.labels) for alarm in actions])),
        float(np.mean([2 * a.labels.count(a.truth) > len(a.labels) for a in actions])),
    )
