"""The scorers behind the published action figures, against values worked out by hand."""

from pathlib import Path

import numpy as np
import pytest
import torch

from aol_ros.action.recognizer import Tuning
from aol_ros.action.types import BACKGROUND, Clip
from aol_ros.benchmarks.actions import (
    Alarm,
    accuracy,
    alarm_rates,
    generation_error,
    jhmdb_splits,
    ut_splits,
)
from aol_ros.recordings.clip_lists import ClipEntry

CLASSES = ("sit", "wave", BACKGROUND)
SIT, WAVE = (0.9, 0.1, 0), (0.1, 0.9, 0)


def clip(features, label="", group=""):
    """Every second frame of a video."""
    features = np.array(features, dtype=float)
    return Clip(2 * np.arange(len(features)), 2 * len(features), 30, features, label, group)


class Parrot:
    """A recognizer whose probabilities are the last features that it saw."""

    tuning = Tuning(threshold=0.8)

    def probabilities(self, clip, counts):
        return clip.features[np.array(counts) - 1]


class Climber:
    """A generator that adds 1.5 to its one feature with each frame."""

    length = 1

    def blank_state(self, _count):
        return None

    def __call__(self, features, state):
        return features + 1.5, state

    def roll_out(self, following, _state, steps):
        return following[:, None] + 1.5 * torch.arange(steps)[:, None]


def members(splits):
    return [["".join(each.label for each in part) for part in (s.train, s.test)] for s in splits]


def test_each_of_jhmdbs_splits_follows_its_own_column():
    roles = {"a": "train test train", "b": "test train train", "c": "train unused test"}
    columns = ("split", "split2", "split3")
    entries = [
        ClipEntry(Path(), columns=dict(zip(columns, row.split(), strict=True)))
        for row in roles.values()
    ]
    splits = jhmdb_splits(entries, [clip([SIT], name) for name in roles])
    assert members(splits) == [["ac", "b"], ["b", "a"], ["ab", "c"]]


def test_ut_tests_on_one_sequence_and_trains_on_the_rest_of_its_set():
    rows = ["a1x", "b1x", "c2x", "d3y", "e4y"]  # the clip, its sequence and its set
    entries = [ClipEntry(Path(), name, group, {"split": part}) for name, group, part in rows]
    splits = ut_splits(entries, [clip([SIT], name, group) for name, group, _ in rows])
    assert members(splits) == [["c", "ab"], ["ab", "c"], ["e", "d"], ["d", "e"]]


def test_accuracy_at_each_share_counts_only_what_was_seen_and_never_guesses_background():
    clips = [
        clip([SIT] * 2 + [WAVE] * 8, "wave"),  # right from 30% on
        clip([SIT] * 7 + [WAVE] * 3, "sit"),  # right up to 70%
        clip([(0.1, 0.2, 0.7)] * 10, "wave"),
        clip([WAVE] * 10, "sit"),
    ]
    assert accuracy(Parrot(), CLASSES, clips).tolist() == [0.5, 0.5, 0.75, 0.75, 0.75, 0.5]


def test_generated_features_are_scored_over_repeating_the_last_where_the_clip_is_long_enough():
    slow, brief = (clip([(k * n, 99 * n) for n in range(count)]) for k, count in ((1, 10), (3, 8)))
    # Only the first clip lasts five frames past its half.
    expected = (0.5**2 + 1.5**2) / (1**2 + 3**2), 2.5**2 / 5**2
    assert generation_error(Climber(), [slow, brief], 0.5) == pytest.approx(expected)


def test_an_alarm_has_a_label_for_each_frame_past_the_threshold():
    watched = clip([SIT, (0.8, 0.2, 0), (0, 0.1, 0.9), WAVE], "wave")
    assert Alarm.during(watched, Parrot(), CLASSES) == Alarm("wave", ["sit", "wave"])


def test_an_action_is_labelled_right_only_if_most_of_its_labels_are():
    quiet = [Alarm(BACKGROUND, labels) for labels in ([], [], ["sit", "sit"])]
    said = ([], ["wave"], ["sit", "wave"], ["sit", "wave", "sit"], ["sit"])
    alarms = quiet + [Alarm("sit", labels) for labels in said]
    assert alarm_rates(alarms) == pytest.approx((1 / 3, 4 / 5, 2 / 5))
