"""Tunes a network on recordings, and says whether the result is fit to be written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import nn

from aol_ros.common.devices import choose_device
from aol_ros.evaluation import intervals
from aol_ros.evaluation.tracks import numbered
from aol_ros.evaluation.tuning.excerpts import Excerpt, split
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
RETREATS = (0.8 ** np.arange(12)).tolist()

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
    """The share of the held-out error that is saved, with learning off."""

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
class Trial:
    """The best weights that were found, beside those that tuning started from."""

    network: nn.Module
    held_out: HeldOut
    samples: int  # that were trained on
    step: int
    gain: Gain
    before: Scores
    after: Scores


class Tuning(NamedTuple):
    trial: Trial | None  # None if the recordings are too short for one
    objections: list[str]  # the reasons not to write its weights


def tune(
    start: nn.Module,
    excerpts: Sequence[Excerpt],
    settings: ForecasterSettings,
    show: Show,
    steps: int = 0,
) -> Tuning:
    """In at most so many `steps`; 0 chooses them. `start` stays as it is."""
    space, rng = space_of(start), np.random.default_rng(settings.seed)
    # Set a later part aside.
    trained, held = split(excerpts)
    own, held_out = _samples(trained, space, settings, rng), HeldOut(held, space, settings)
    if lack := _lack(own, held_out, space):
        return Tuning(None, [lack])
    # Train on the rest and on simulated people, for as long as that part gains.
    simulated, unseen = simulated_samples(space, settings, show)
    others = Others(unseen, space)
    known = others.errors(start)
    pretrained = known.max() < UNTRAINED_ERROR
    train, share = (adapted, CAUTIOUS_SHARE) if pretrained else (trained_anew, 1.0)
    enough = 1 + MOST_EPOCHS * len(own) // OWN if pretrained else MOST_STEPS
    steps = steps or min(enough, MOST_STEPS)
    training = train(start, own, simulated, steps, rng, choose_device(settings.device))
    checkpoints = filter(None, (next(training) for _ in show(range(steps), "Training", "step")))

    def candidate(checkpoint: Checkpoint, share: float) -> Candidate:
        """So far toward the checkpoint, or less far if that would forget someone."""
        for retreat in RETREATS if pretrained else [1.0]:
            network = moved(start, checkpoint[1], share * retreat)
            if (others.errors(network) / known - 1).max() <= MOST_FORGETTING:
                break
        return Candidate(checkpoint, network, held_out.errors(network))

    candidates = _until_no_better(candidate(each, share) for each in checkpoints)
    # Take the best that is surely better. Go further only on ample evidence.
    errors = np.array([each.errors for each in candidates])
    best, gain = max(
        zip(candidates, gains_of(held_out.errors(start), errors, held_out.people), strict=True),
        key=lambda pair: (pair[1].is_sure, pair[1].value),
    )
    if pretrained:
        bold = candidate(best.checkpoint, BOLD_SHARE)
        best = bold if _surely_less(bold, best, held_out, space) else best
    # Judge it by what the whole forecaster then publishes.
    before, after = (
        Scores(
            held_out.figures(each, replace(settings, frozen=True), show),
            held_out.figures(each, replace(settings, frozen=False), show),
            others.errors(each),
        )
        for each in (start, best.network)
    )
    trial = Trial(best.network, held_out, len(own), best.checkpoint[0], gain, before, after)
    return Tuning(trial, list(objections(gain, before, after)))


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


def objections(gain: Gain, before: Scores, after: Scores) -> Iterator[str]:
    """Written so that a figure that is not a number is an objection."""
    if not gain.value >= LEAST_GAIN:
        yield "the tuned weights are no better"
        return
    if not gain.is_sure:
        yield f"a gain of {gain.value:.1%} on {gain.people} people may be chance, so record more"
    if not after.learning.error <= before.learning.error:
        yield "with learning on, the tuned weights are no better"
    if not (losses := after.others / before.others - 1).max() <= MOST_FORGETTING:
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


def _samples(
    excerpts: Sequence[Excerpt],
    space: Space,
    settings: ForecasterSettings,
    rng: np.random.Generator,
) -> Samples:
    found = [Samples.blank(space)]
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
