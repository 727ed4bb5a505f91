"""Fits a recognizer, and tunes it on clips that were held out of the fit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, islice

import numpy as np
import torch
from tqdm import tqdm

from aol_ros.action.familiarity import Familiarity
from aol_ros.action.paper.generator_training import train_generator
from aol_ros.action.paper.rbf_mlp import RbfMlp
from aol_ros.action.recipes import Recipe
from aol_ros.action.recognizer import Recognizer, Tuning, softmax
from aol_ros.action.ridge import RidgeClassifier, SampleWeighting
from aol_ros.action.types import BACKGROUND, Clip, Part
from aol_ros.common.errors import InputError

FOLDS = 5
PREDICTION_SHARE = 0.5  # the paper's p: how much of a clip's length is generated
LONGEST_WINDOW_S = 4.0
WIDTHS, TIME_CONSTANTS_S = (0.05, 0.2), (0.1, 0.3, 0.9, 2.7)  # the candidates; see SampleWeighting
SHARPNESSES = np.geomspace(0.5, 40, 40)  # capped, so a few easy clips cannot cause overconfidence
LEAST_THRESHOLD = 0.8
FALSE_ALARM_SHARE = 0.05  # of the held-out background clips may exceed the threshold
MOST_MOMENTS = 60  # a held-out clip is scored at no more than this many frames


@dataclass(frozen=True)
class Trial:
    """The pooled scores on a clip that was held out."""

    truth: int
    at_observe: np.ndarray
    trace: np.ndarray  # (moments, classes)


@dataclass(frozen=True)
class Trainer:
    recipe: Recipe
    parts: Sequence[Part]
    classes: Sequence[str]
    observe: float  # the fraction of a clip at which the label matters most
    effort: float = 1.0  # multiplies the usual number of gradient steps

    def fit(self, clips: Sequence[Clip], weighting: SampleWeighting | None = None) -> Recognizer:
        """Fit without calibrating. Calibration would not change which class is likeliest."""
        torch.manual_seed(0)
        recognizer = Recognizer(self.recipe, self.parts, self.classes)
        if isinstance(recognizer.classifier, RidgeClassifier):
            weighting = weighting or self._choose_weighting(clips)
            recognizer.classifier.fit(clips, weighting)
            memory, lasting = weighting.memory, weighting.lasting
        else:
            assert isinstance(recognizer.classifier, RbfMlp)
            recognizer.classifier.fit(clips, self.effort)
            memory = lasting = min(LONGEST_WINDOW_S, max(clip.length / clip.fps for clip in clips))
        if recognizer.generator:
            train_generator(recognizer.generator, clips, self.recipe.adversarial, self.effort)
        lookahead = round(PREDICTION_SHARE * np.mean([len(clip.frames) for clip in clips]))
        recognizer.tuning = Tuning(memory, max(1, lookahead), lasting=lasting)
        return recognizer

    def train(self, clips: Sequence[Clip]) -> tuple[Recognizer, list[tuple[str, str]]]:
        """Fits, calibrates and notes what is familiar. Also returns each held-out guess."""
        weighting = self._choose_weighting(clips) if self.recipe.classifier == "ridge" else None
        count = FOLDS if self.recipe == Recipe() else 1  # the other recipes take minutes
        trials = list(chain.from_iterable(islice(self._cross_validate(clips, weighting), count)))
        recognizer = self.fit(clips, weighting)

        # A live stream is labelled at every frame, so calibrate on the whole of each clip.
        truth = np.array([trial.truth for trial in trials for _ in trial.trace])
        losses = _losses(np.vstack([trial.trace for trial in trials]), truth)
        sharpness = float(SHARPNESSES[losses.argmin()])
        actions = np.array(self.classes) != BACKGROUND
        alarms = [
            softmax(sharpness * trial.trace)[:, actions].max()
            for trial in trials
            if not actions[trial.truth]
        ]
        # numpy's quantile has no name for this rounding that both 1.21 and 2 accept.
        peaks = torch.tensor(alarms or [0], dtype=torch.float64)
        quiet = peaks.quantile(1 - FALSE_ALARM_SHARE, interpolation="higher").item()
        threshold = max(LEAST_THRESHOLD, quiet)
        recognizer.tuning = replace(recognizer.tuning, sharpness=sharpness, threshold=threshold)
        recognizer.familiarity, folds = Familiarity(self.parts), _folds(clips)
        recognizer.familiarity.fit(
            [[c for c in clips if folds[c.group] == n] for n in range(FOLDS)]
        )
        names = self.classes
        return recognizer, [(names[t.truth], names[int(t.at_observe.argmax())]) for t in trials]

    def _choose_weighting(self, clips: Sequence[Clip]) -> SampleWeighting:
        """The one with the least log loss at `observe`, as each group is left out in turn."""
        pooled = not all(part.windowed for part in self.parts)
        spans = list(combinations(TIME_CONSTANTS_S, 2))[: None if pooled else 1]
        candidates = [SampleWeighting(self.observe, w, *span) for w in WIDTHS for span in spans]
        shown = tqdm(candidates, "Tuning", unit="setting", delay=2, leave=False)
        scores = RidgeClassifier(self.parts, self.classes).held_out_scores(clips, shown)
        truth = np.array([self.classes.index(clip.label) for clip in clips])
        return candidates[np.argmin([_losses(each, truth).min() for each in scores])]

    def _cross_validate(
        self, clips: Sequence[Clip], weighting: SampleWeighting | None
    ) -> Iterator[list[Trial]]:
        folds = _folds(clips)
        rests = [[clip for clip in clips if folds[clip.group] != fold] for fold in range(FOLDS)]
        usable = [
            (fold, rest)
            for fold, rest in enumerate(rests)
            if len(rest) < len(clips) and {clip.label for clip in rest} == set(self.classes)
        ]
        if not usable:
            raise InputError("no clips can be held out without losing a class; add more clips")
        for fold, rest in usable:
            recognizer = self.fit(rest, weighting)
            yield [self._try(recognizer, clip) for clip in clips if folds[clip.group] == fold]

    def _try(self, recognizer: Recognizer, clip: Clip) -> Trial:
        moments = range(1, len(clip.frames) + 1, 1 + len(clip.frames) // MOST_MOMENTS)
        scores = recognizer.pooled_scores(clip, [clip.seen(self.observe), *moments])
        return Trial(self.classes.index(clip.label), scores[0], scores[1:])


def _folds(clips: Sequence[Clip]) -> dict[str, int]:
    """Assigns each group, largest first, to the fold that has the fewest clips of its classes."""
    groups: dict[str, Counter[str]] = {}
    for clip in clips:
        groups.setdefault(clip.group, Counter())[clip.label] += 1
    contents: list[Counter[str]] = [Counter() for _ in range(FOLDS)]
    folds = {}
    for group, labels in sorted(groups.items(), key=lambda item: -item[1].total()):
        loads = [(sum(held[label] for label in labels), held.total()) for held in contents]
        folds[group] = loads.index(min(loads))
        contents[folds[group]] += labels
    return folds


def _losses(pooled: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The log loss under each of SHARPNESSES."""
    rows = np.arange(len(truth))
    return np.array([-np.log(softmax(k * pooled)[rows, truth] + 1e-9).mean() for k in SHARPNESSES])
