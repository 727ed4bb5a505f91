"""Tunes a network on recordings, and says whether the result is fit to be written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import nn

from aol_ros.common.devices import choose_device
from aol_ros.evaluation import intervals
from aol_ros.evaluation.tracks import numbered
from aol_ros.evaluation.tuning.excerpts import Excerpt, Split, other_splits, split
from aol_ros.evaluation.tuning.held_out import Figures, HeldOut, Protocol
from aol_ros.evaluation.tuning.others import PACES, Others
from aol_ros.evaluation.tuning.training import OWN, Checkpoint, adapted, moved, trained_anew
from aol_ros.simulation.pretraining_data import Show, simulated_samples
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space

MOST_STEPS, MOST_EPOCHS, MOST_SAMPLES = 2000, 25, 60_000
PATIENCE = 3  # checkpoints that are no better, after which training stops
UNTRAINED_ERROR = 1.25  # for simulated people of any pace, over constant velocity's
# Of the way from the old weights to the trained. What suits one minute may not suit the next, and
# the held-out part cannot show that. Half the way keeps most of the gain and little of that risk.
CAUTIOUS_SHARE, BOLD_SHARE = 0.5, 0.75
RETREATS = 0.8 ** np.arange(12)

LEAST_PEOPLE = 3
CONFIDENCE, DRAWS = 0.95, 4000
LEAST_GAIN = 0.003
LEAST_GAIN_OF_FEW = 0.05  # that is sure; a few people may all be unlike the next
MOST_FORGETTING = 0.03  # of the error of simulated people of any pace
COVERAGE_SLACK = 0.02
CLOSEST_SLACK, NLL_SLACK = 0.01, 0.05


class Scores(NamedTuple):
    frozen: Figures
    learning: Figures
    others: np.ndarray  # for each of PACES


class Gain(NamedTuple):
    """The share of the error that is saved with learning off, on people who were held out."""

    value: float
    least: float  # with CONFIDENCE
    people: int

    @property
    def is_sure(self) -> bool:
        needed = 0 if self.people >= intervals.LEAST_PEOPLE else LEAST_GAIN_OF_FEW
        return self.value >= LEAST_GAIN and self.least > needed


class Candidate(NamedTuple):
    checkpoint: Checkpoint
    network: nn.Module
    errors: np.ndarray  # of the held-out samples


@dataclass(frozen=True)
class TuningTrial:
    """The best weights that were found, beside those that tuning started from."""

    network: nn.Module
    held_out: HeldOut
    samples: int  # that were trained on
    step: int
    gain: Gain
    cross_validated: bool  # the gain is of all the folds
    before: Scores
    after: Scores


class TuningResult(NamedTuple):
    trial: TuningTrial | None  # None if the recordings are too short for one
    objections: list[str]  # the reasons not to write its weights


def tune(
    start: nn.Module,
    excerpts: Sequence[Excerpt],
    settings: ForecasterSettings,
    show: Show,
    steps: int = 0,
) -> TuningResult:
    """In at most so many `steps`; 0 chooses them. `start` stays as it is."""
    space = space_of(start)
    # Set a later part aside.
    trained, held = split(excerpts)
    own, held_out = _samples(trained, space, settings), HeldOut(held, space, settings)
    if lack := _lack(own, held_out, space):
        return TuningResult(None, [lack])
    # Train on the rest and on simulated people, for as long as that part gains.
    tuner = Tuner(start, settings, show)
    checkpoints = tuner.checkpoints(own, steps or tuner.steps_for(own))
    candidates = _until_no_better(tuner.candidate(each, held_out) for each in checkpoints)
    # Take the best that is surely better.
    errors = np.array([held_out.errors(start), *(each.errors for each in candidates)])
    gains = gains_of(errors[0], errors[1:], held_out.people)
    index = max(range(len(gains)), key=lambda each: (gains[each].is_sure, gains[each].value))
    best, gain = candidates[index], gains[index]
    if gain.is_sure:
        # Go further only on ample evidence.
        bold = tuner.candidate(best.checkpoint, held_out, BOLD_SHARE)
        best = bold if _surely_less(bold, best, held_out, space) else best
    if folded := not gain.is_sure and gain.value >= LEAST_GAIN:
        # It is better, but on few people. See whether the same training also helps the rest.
        folds = other_splits(trained, held)
        errors, keys = tuner.cross_validate(folds, best.checkpoint[0], errors, held_out.keys)
        gain = gains_of(errors[0], errors[1:], numbered(keys))[index]
    # Judge it by what the whole forecaster then publishes.
    before, after = (
        Scores(
            held_out.figures(each, replace(settings, frozen=True), show),
            held_out.figures(each, replace(settings, frozen=False), show),
            tuner.others.errors(each),
        )
        for each in (start, best.network)
    )
    trial = TuningTrial(
        best.network, held_out, len(own), best.checkpoint[0], gain, folded, before, after
    )
    return TuningResult(trial, list(objections(gain, before, after, tuner.pretrained)))


class Tuner:
    """Makes candidates from one starting network."""

    def __init__(self, start: nn.Module, settings: ForecasterSettings, show: Show) -> None:
        self._start, self._settings, self._show = start, settings, show
        self._space, self._rng = space_of(start), np.random.default_rng(settings.seed)
        self._simulated, unseen = simulated_samples(self._space, settings, show)
        self.others = Others(unseen, self._space)
        self._known = self.others.errors(start)
        self.pretrained = self._known.max() < UNTRAINED_ERROR

    def steps_for(self, own: Samples) -> int:
        enough = 1 + MOST_EPOCHS * len(own) // OWN
        return min(enough, MOST_STEPS) if self.pretrained else MOST_STEPS

    def checkpoints(self, own: Samples, steps: int) -> Iterator[Checkpoint]:
        train, device = adapted if self.pretrained else trained_anew, self._settings.device
        training = train(self._start, own, self._simulated, steps, self._rng, choose_device(device))
        return filter(None, (next(training) for _ in self._show(range(steps), "Training", "step")))

    def candidate(
        self, checkpoint: Checkpoint, held_out: HeldOut, share: float = CAUTIOUS_SHARE
    ) -> Candidate:
        """So far toward the checkpoint, or less far if that would forget someone."""
        for each in (share * RETREATS).tolist() if self.pretrained else [1.0]:
            network = moved(self._start, checkpoint[1], each)
            if (self.others.errors(network) / self._known - 1).max() <= MOST_FORGETTING:
                break
        return Candidate(checkpoint, network, held_out.errors(network))

    def cross_validate(
        self, folds: Sequence[Split], steps: int, errors: np.ndarray, keys: list[tuple[str, str]]
    ) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """Adds the folds' samples to the `errors` of the start and of each candidate."""
        space, settings = self._space, self._settings
        for trained, held in folds:
            own, held_out = _samples(trained, space, settings), HeldOut(held, space, settings)
            if len(own) and len(held_out):
                *_, last = self.checkpoints(own, steps)
                after = [self.candidate(last, held_out).errors] * (len(errors) - 1)
                errors = np.hstack([errors, np.array([held_out.errors(self._start), *after])])
                keys = keys + held_out.keys
        return errors, keys


def gains_of(before: np.ndarray, candidates: np.ndarray, people: np.ndarray) -> list[Gain]:
    """From each sample's error before, and (candidates, samples) after.

    A person's samples are alike, and count as one. The best of several candidates would look good
    by luck alone, so the bounds hold for all of them at once (the maximum of Student's t).
    """
    old = np.bincount(people, before) + 1e-12
    new, count = np.array([np.bincount(people, errors) for errors in candidates]), len(old)
    ratios = new.sum(axis=1) / old.sum()
    residuals = (new - ratios[:, None] * old) / old.sum()
    deviations = np.linalg.norm(residuals, axis=1) + 1e-12
    freedom = max(1, old.sum() ** 2 / (old @ old) - 1)  # by Kish's number of people of equal weight
    rng = np.random.default_rng(0)
    luckiest = (rng.normal(size=(DRAWS, count)) @ residuals.T / deviations).max(axis=1)
    factor = np.quantile(luckiest / np.sqrt(rng.chisquare(freedom, DRAWS) / freedom), CONFIDENCE)
    least = 1 - ratios - factor * deviations * np.sqrt(count / (count - 1))
    return [Gain(*each, count) for each in zip((1 - ratios).tolist(), least.tolist(), strict=True)]


def objections(gain: Gain, before: Scores, after: Scores, pretrained: bool) -> Iterator[str]:
    """Written so that a figure that is not a number is an objection."""
    if not gain.value >= LEAST_GAIN:
        yield "the tuned weights are no better"
        return
    if not gain.is_sure:
        yield f"a gain of {gain.value:.1%} on {gain.people} people may be chance, so record more"
    if not after.learning.error <= before.learning.error:
        yield "with learning on, the tuned weights are no better"
    # An untrained network may suit those who stand by chance. The line is all that it must keep.
    known = before.others if pretrained else before.others.clip(min=1)
    if not (losses := after.others / known - 1).max() <= MOST_FORGETTING:
        yield f"the error for {PACES[losses.argmax()]} people would grow by {losses.max():.0%}"
    pairs = (before.frozen, after.frozen), (before.learning, after.learning)
    if not all(_is_as_honest(old, new) for old, new in pairs):
        yield "the ellipses would be less honest"
    if not all(_has_futures_as_good(old, new) for old, new in pairs):
        yield "the futures would be worse"


def _is_as_honest(old: Figures, new: Figures) -> bool:
    """They hold too few no more than they did, and were not blown up to hold too many."""
    inflated = new.coverage > max(old.coverage, 0.9) + COVERAGE_SLACK and new.radius > old.radius
    return new.coverage >= min(old.coverage, 0.9) - COVERAGE_SLACK and not inflated


def _has_futures_as_good(old: Figures, new: Figures) -> bool:
    if old.closest is None or old.nll is None or new.closest is None or new.nll is None:
        return True
    return new.closest <= old.closest * (1 + CLOSEST_SLACK) and new.nll <= old.nll + NLL_SLACK


def _samples(excerpts: Sequence[Excerpt], space: Space, settings: ForecasterSettings) -> Samples:
    found, rng = [Samples.blank(space)], np.random.default_rng(settings.seed)
    for samples in (harvest(each.frames, space, settings) for each in excerpts):
        found.append(samples[rng.permutation(len(samples))[: MOST_SAMPLES // len(excerpts)]])
    return Samples.join(found)


def _lack(own: Samples, held_out: HeldOut, space: Space) -> str | None:
    if not len(own):
        return "there are no confident tracks to learn from; see --min-confidence"
    if (people := len(np.unique(held_out.people))) >= LEAST_PEOPLE:
        return None
    steps, spans, _ = Protocol.of(space)
    return (
        f"too little to tell whether tuning helps: the held-out part needs {LEAST_PEOPLE} people"
        f" who are tracked for {spans[-1] + space.ahead[steps][-1]:.1f} s, and has {people}"
    )


def _until_no_better(candidates: Iterator[Candidate]) -> list[Candidate]:
    found: list[Candidate] = []
    for candidate in candidates:
        found.append(candidate)
        if len(found) - np.argmin([each.errors.sum() for each in found]) > PATIENCE:
            break
    return found


def _surely_less(one: Candidate, other: Candidate, held_out: HeldOut, space: Space) -> bool:
    """By the standard of `aol evaluate`, which also asks for many stretches of time."""
    horizon = space.ahead[Protocol.of(space).steps][-1]
    stretches = numbered(
        (index, stretch)
        for index, part in enumerate(held_out.parts)
        for stretch in intervals.stretches_of(part.times, horizon).tolist()
    )
    errors = (each.errors + 1e-12 for each in (one, other))
    interval = intervals.Clusters(held_out.people, stretches).ratio(*errors).interval
    return interval is not None and interval[1] < 1
