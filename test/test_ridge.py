from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros.action.ridge import RidgeClassifier, SampleWeighting, _held_out
from aol_ros.action.types import BACKGROUND, Clip, Part

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
CLASSES = ("sit", "walk", "wave")
WEIGHTING = SampleWeighting(observe=0.5, width=0.2, memory=0.3, lasting=0.8)
PARTS = (Part("looks", 5, rooted=True, lasting=False), Part("motion", 3))


def clips_of(features):
    """One clip for each array (frames, d), with the classes in turn."""
    return [
        Clip(np.arange(len(x)), len(x), 10, x, CLASSES[i % 3], str(i))
        for i, x in enumerate(features)
    ]


def fitted(clips, parts=PARTS):
    """A function from features to the three terms of their scores."""
    classifier = RidgeClassifier(parts, CLASSES)
    classifier.fit(clips, WEIGHTING)
    return lambda features: classifier(torch.tensor(features).float()).detach().numpy()


def test_one_feature_and_three_clips_give_the_closed_form():
    # The feature has a variance of 2/3, and each clip a weight of 2, so after standardising
    # x'x + 1 = 7. The slopes are then 2 (-1, 0, 1) / (2/3) / 7.
    scores = fitted(clips_of(np.reshape([4.0, 5, 6], (3, 1, 1))), [Part("x", 1, lasting=False)])
    assert scores([[6]])[0, 0] == pytest.approx(1 / 3 + np.array([-3, 0, 3]) / 7, abs=1e-5)


@pytest.mark.parametrize("length", [3, 40], ids=["more_clips", "more_features"])
@seeded
@given(seed=seeds)
def test_the_fit_is_penalised_least_squares_with_balanced_classes(length, seed):
    rng = np.random.default_rng(seed)
    x, new = rng.normal(3, 1, (2, 10, length)) * rng.uniform(0.2, 5, length)
    scores = fitted(clips_of(x[:, None]), [Part("x", length, lasting=False)])(new)

    labels = np.arange(10) % 3
    weights = 2 * 10 / 3 / np.bincount(labels)[labels]
    centre = np.average(x, axis=0, weights=weights)
    spread = np.sqrt(np.square(x - centre).mean(axis=0))
    unit = spread + 0.1 * np.quantile(spread, 0.5, method="lower")
    unit *= np.linalg.norm(spread / unit)
    root = np.sqrt(weights)[:, None]
    rows = np.block([[root * (x - centre) / unit, root], [np.eye(length, length + 1)]])
    targets = np.vstack([root * np.eye(3)[labels], np.zeros((length, 3))])
    solution = np.linalg.lstsq(rows, targets, rcond=None)[0]
    expected = (new - centre) / unit @ solution[:-1] + solution[-1]
    assert scores.sum(axis=1) == pytest.approx(expected, abs=1e-4)


@seeded
@given(seeds, st.floats(0.1, 100), st.floats(-5, 5))
def test_neither_the_units_of_the_features_nor_the_order_of_the_clips_matter(seed, scale, shift):
    features = np.random.default_rng(seed).random((10, 6, 8))
    converted = scale * (features + np.repeat([0, shift], [5, 3]))
    expected = fitted(clips_of(features[:9]))(features[9])
    assert fitted(clips_of(converted[:9])[::-1])(converted[9]) == pytest.approx(expected, abs=1e-3)


def test_rooted_parts_are_read_as_square_roots_of_unit_length():
    features = np.random.default_rng(0).random((10, 6, 8))
    roots = features.copy()
    roots[..., :5] = np.sqrt(roots[..., :5] / roots[..., :5].sum(axis=-1, keepdims=True))
    plain = fitted(clips_of(roots[:9]), [replace(part, rooted=False) for part in PARTS])
    assert fitted(clips_of(features[:9]))(features[9]) == pytest.approx(plain(roots[9]), abs=1e-4)


def test_a_missing_part_is_taken_to_have_its_mean_value():
    features = np.random.default_rng(0).random((9, 6, 8))
    features[:, 0, 5:] = np.nan  # a first frame has no motion
    scores, frame = fitted(clips_of(features)), features[0, 0]
    filled = np.r_[frame[:5], features[:, 1:, 5:].mean(axis=(0, 1))]
    assert scores(frame) == pytest.approx(scores(filled), abs=1e-5)
    assert not scores(frame)[1].any()
    assert scores(features[0, 1])[1].all()


def test_many_clips_of_one_video_count_as_one():
    clips = clips_of(np.reshape([0.0, -1, 9, -2], (4, 1, 1)))
    clips += [clips[0]] * 9
    # Counted once, the repeated clip puts the mean of "sit" at -1, where "walk" is.
    sit, walk, _ = fitted(clips, [Part("x", 1)])(np.array([[-5], [5]])).sum(axis=1).T
    assert sit == pytest.approx(walk, abs=1e-5)


def test_an_action_is_sampled_most_where_it_will_be_judged_and_background_evenly():
    (clip,) = clips_of(np.zeros((1, 140, 1)))
    counts, weights = WEIGHTING.moments(clip)
    assert counts.tolist() == [14, 42, 56, 63, 70, 77, 84, 105, 140]
    assert (counts[weights.argmax()], weights.sum()) == pytest.approx((70, 2))
    assert weights[1] / weights[0] == pytest.approx((0.05 + np.exp(-1)) / (0.05 + np.exp(-2)))
    counts, weights = WEIGHTING.moments(replace(clip, label=BACKGROUND))
    assert (counts.tolist(), weights.tolist()) == ([1, *range(20, 141, 20)], [0.25] * 8)


@pytest.mark.parametrize("length", [3, 40], ids=["more_rows", "more_features"])
def test_held_out_predictions_are_those_of_a_fit_without_the_group(length):
    rng = np.random.default_rng(0)
    x, y, groups = rng.normal(size=(20, length)), rng.normal(size=(20, 2)), rng.integers(5, size=20)
    found = _held_out(torch.tensor(x), torch.tensor(y), groups).numpy()
    for own in groups == np.unique(groups)[:, None]:
        weights = np.linalg.solve(x[~own].T @ x[~own] + np.eye(length), x[~own].T @ y[~own])
        assert found[own] == pytest.approx(x[own] @ weights)


def test_held_out_scores_do_not_use_a_clips_own_label_or_its_groups():
    features = np.random.default_rng(0).random((12, 6, 8))
    clips = [replace(clip, group=str(n // 3)) for n, clip in enumerate(clips_of(features))]
    swapped = [replace(c, label=CLASSES[(n + 1) % 3]) for n, c in enumerate(clips[:3])] + clips[3:]
    before, after = (
        next(RidgeClassifier(PARTS, CLASSES).held_out_scores(each, [WEIGHTING]))
        for each in (clips, swapped)
    )
    assert before[:3] == pytest.approx(after[:3], abs=1e-4)
    assert np.abs(before[3:] - after[3:]).max() > 0.05
