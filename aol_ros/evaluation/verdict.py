"""Three questions about one recording or several, answered in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from aol_ros.evaluation.comparison import AOL, FROZEN, KALMAN, Comparison
from aol_ros.evaluation.intervals import (
    LEAST_PEOPLE,
    LEAST_STRETCHES,
    STRETCH_HORIZONS,
    Clusters,
    Estimate,
    stretches_of,
)
from aol_ros.evaluation.tracks import numbered
from aol_ros.trajectory.forecasts import CHI2_90

LEARNING, RIVAL, ELLIPSES = "learning", "kalman", "ellipses"
QUESTIONS = {
    LEARNING: "Did learning help?",
    RIVAL: "Does AOL beat a well-tuned Kalman filter?",
    ELLIPSES: "Were the ellipses honest?",
}
# The keys are the verdicts of the JSON file.
ANSWERS = {
    "better": "Yes.",
    "worse": "No, it is worse.",
    "same": "No, it is as good.",
    "not_learned": "Nothing was learned.",
    "honest": "Yes.",
    "too_small": "No, they were too small, which is the dangerous side.",
    "too_large": "No, they were too large, which is the cautious side.",
    "unclear": "Not clear.",
    "too_short": "Too short to tell.",
}
HINDSIGHT = (
    "The Kalman filter has an advantage: its noises were tuned in hindsight, on the very samples"
    " that it is scored on."
)
SAME_WITHIN = 0.01  # of the error
# Ellipses are too small or too large if they surely hold a share outside the first range.
# Otherwise they are honest if they surely hold the second figure or more.
FAIR_COVERAGE, LEAST_COVERAGE = (0.88, 0.92), 0.85
RESOLUTION = 1e-3  # px or m; a smaller error counts as this, so that every ratio is finite


class Finding(NamedTuple):
    verdict: str  # a key of ANSWERS
    estimate: Estimate | None
    evidence: str

    @property
    def answer(self) -> str:
        return ANSWERS[self.verdict]


@dataclass(frozen=True)
class Verdict:
    findings: dict[str, Finding]  # by the keys of QUESTIONS
    samples: int = 0
    people: int = 0
    notes: tuple[str, ...] = ()  # what more is needed, and the caveats


class Evaluation(NamedTuple):
    """Of one recording. It has no comparison if nothing could be scored."""

    name: str
    comparison: Comparison | None
    verdict: Verdict
    remarks: list[str]  # what was left out, and why


def judge(comparisons: Sequence[Comparison]) -> Verdict:
    """On the samples of all these recordings together."""
    if not comparisons:
        return Verdict(dict.fromkeys(QUESTIONS, Finding("too_short", None, "Nobody was scored.")))
    people, stretches, errors = [], [], []
    for index, each in enumerate(comparisons):
        people += [(index, name) for _, name in each.keys]
        stretches += [(index, n) for n in stretches_of(each.times, each.ahead[-1]).tolist()]
        own = np.array([each.distances(method).mean(axis=1) for method in (AOL, FROZEN, KALMAN)])
        # A recording weighs by its samples, and not by the size of its images or of its errors.
        errors.append((own := own.clip(min=RESOLUTION)) / own.mean())
    aol, frozen, kalman = np.hstack(errors)
    held = np.concatenate([(each.squared_radii <= CHI2_90).mean(axis=1) for each in comparisons])

    clusters = Clusters(numbered(people), numbered(stretches))
    findings = {
        LEARNING: judge_ratio(clusters.ratio(aol, frozen), "with learning off"),
        RIVAL: judge_ratio(clusters.ratio(aol, kalman), "the filter's"),
        ELLIPSES: judge_coverage(clusters.share(held)),
    }
    if np.allclose(aol, frozen, rtol=1e-4, atol=1e-4):
        text = "The forecasts are those of the frozen network."
        findings[LEARNING] = Finding("not_learned", None, text)
    caveats = dict.fromkeys(text for each in comparisons for text in each.caveats)
    needs = _needs(findings, STRETCH_HORIZONS * comparisons[0].ahead[-1])
    return Verdict(findings, len(aol), len(set(people)), (*needs, *caveats))


def judge_ratio(estimate: Estimate, rival: str) -> Finding:
    text = f"{_change(estimate.value)} than {rival}"
    if estimate.interval is None:
        return Finding("too_short", estimate, f"The error was {text}, which may be chance.")
    low, high = estimate.interval
    if low >= 1 - SAME_WITHIN and high <= 1 + SAME_WITHIN:
        verdict = "same"
    else:
        verdict = "better" if high < 1 else "worse" if low > 1 else "unclear"
    nearer, further = (high, low) if high < 1 else (low, high)
    interval = f"95% interval: {_change(nearer)} to {_change(further)}"
    return Finding(verdict, estimate, f"The error was {text} ({interval}).")


def judge_coverage(estimate: Estimate) -> Finding:
    text = f"The 90% ellipses held {estimate.value:.1%} of the outcomes"
    if estimate.interval is None:
        return Finding("too_short", estimate, f"{text}, which may be chance.")
    low, high = estimate.interval
    if high < FAIR_COVERAGE[0]:
        verdict = "too_small"
    elif low > FAIR_COVERAGE[1]:
        verdict = "too_large"
    else:
        verdict = "honest" if low >= LEAST_COVERAGE else "unclear"
    doubt = " They may be too small, which is the dangerous side." * (verdict == "unclear")
    return Finding(verdict, estimate, f"{text} (95% interval: {low:.1%} to {high:.1%}).{doubt}")


def _change(ratio: float) -> str:
    if ratio >= 3:
        return f"{ratio:,.0f} times higher"
    return f"{abs(ratio - 1):.1%} {'lower' if ratio < 1 else 'higher'}"


def _needs(findings: dict[str, Finding], stretch_s: float) -> list[str]:
    short = [f.estimate for f in findings.values() if f.estimate and not f.estimate.interval]
    if not short:
        unclear = any(each.verdict == "unclear" for each in findings.values())
        return [
            "What is not clear needs more recording: four times as much about halves an interval."
        ] * unclear
    people, stretches = min(each.people for each in short), min(each.stretches for each in short)
    factor = ceil(max(LEAST_PEOPLE / people, LEAST_STRETCHES / stretches))
    # Rounded down, so that too few never reads as enough.
    people, stretches = (int(10 * each) / 10 for each in (people, stretches))
    return [
        f"A verdict needs {LEAST_PEOPLE} people, and {LEAST_STRETCHES} stretches of {stretch_s:g} s"
        f" with people in view. As some weigh more than others, this counts as {people:.1f} people"
        f" and {stretches:.1f} stretches. Record about {factor} times as much, with new people, or"
        " give several recordings."
    ]
