"""The ways of forecasting side by side on one recording, and how that is made in pixels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from torch import nn

from aol_ros.evaluation.kalman import IN_IMAGE, FilterInput, tuned_forecasts
from aol_ros.evaluation.scoring import SCORED_S, GroundTruth
from aol_ros.evaluation.tracks import distances, unbroken_runs
from aol_ros.people.frames import Frame
from aol_ros.trajectory.ensemble.gate import POOL_EXPERT, PRETRAINED_EXPERT
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.ensemble.pool import MASTER
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import CHI2_90, Forecasts, Modes, squared_radii
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import LONGEST_GAP_S

LINE, FROZEN, B_AOL, AOL, KALMAN = "straight line", "frozen", "B-AOL", "AOL", "Kalman"
ORACLE, CLOSEST = "oracle*", "closest*"
FOOTNOTES = {
    ORACLE: "* picks each person's best member after seeing the future: not achievable live",
    CLOSEST: "* picks the closest of each person's futures after seeing it: not achievable live",
}


class MemberShares:
    """Over time, the weight of the lines, of the pretrained network and of each pool member."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.shares: list[np.ndarray] = []

    def note(self, forecaster: Forecaster) -> None:
        if len(forecaster.kinds):
            ensemble = forecaster.ensemble
            weights = ensemble.gate.weights[forecaster.kinds].mean(axis=0)
            shares = np.zeros(2 + ensemble.pool.capacity)
            shares[:2] = weights[:LINES].sum(), weights[PRETRAINED_EXPERT]
            shares[2 : 2 + len(ensemble.shares)] = weights[POOL_EXPERT] * ensemble.shares
            self.times.append(forecaster.time)
            self.shares.append(shares)


@dataclass(frozen=True)
class Comparison:
    """Every method's paths, for the samples that AOL forecast."""

    name: str
    unit: str  # px or m
    ahead: np.ndarray  # seconds, of each point of a path
    keys: list[tuple[int, str]]  # each sample's frame and id
    times: np.ndarray  # on a clock that never jumps
    past: np.ndarray  # (n, points, 2) from the present backwards
    future: np.ndarray  # (n, steps, 2)
    paths: dict[str, np.ndarray]
    covariances: np.ndarray  # (n, steps, 3) of AOL's paths
    members: MemberShares
    missing: int  # further samples that had no forecast
    tracked: int  # people, with samples or not
    answered: int  # those of them who ever got a forecast
    modes: Modes | None = None
    ranges: np.ndarray | None = None  # (n,) in metres, where one camera gave them; else 0
    left_out: list[str] = field(default_factory=list)  # what else was not scored, and why
    caveats: list[str] = field(default_factory=list)  # without which the verdict would mislead

    @cached_property
    def people(self) -> int:
        return len({name for _, name in self.keys})

    @property
    def footnote(self) -> str:
        return next(FOOTNOTES[method] for method in self.paths if method in FOOTNOTES)

    @property
    def remarks(self) -> list[str]:
        of_all = f"of {self.tracked} people are not scored"
        counts = {
            f"{of_all}: they never got a forecast": self.tracked - self.answered,
            f"{of_all}: their tracks are too short or broken": self.answered - self.people,
            "samples are not scored: they got no forecast": self.missing,
        }
        return [f"{count} {text}" for text, count in counts.items() if count] + self.left_out

    def distances(self, method: str) -> np.ndarray:
        return distances(self.paths[method], self.future)

    def error(self, method: str) -> float:
        return float(self.distances(method).mean())

    def ratio(self, method: str) -> float:
        return self.error(method) / line if (line := self.error(LINE)) else np.nan

    @cached_property
    def squared_radii(self) -> np.ndarray:
        return squared_radii(self.paths[AOL] - self.future, self.covariances)

    @property
    def coverage(self) -> float:
        return float((self.squared_radii <= CHI2_90).mean())


class Run:
    """One pass over a recording, keeping what was published and what the members thought."""

    def __init__(self, forecaster: Forecaster, frames: Iterable[Frame], truth: GroundTruth) -> None:
        self.master = np.full_like(truth.future, np.nan)
        self.oracle = self.master.copy()
        self.sample_times = np.zeros(len(truth.keys))  # on a clock that never jumps
        self.members, self.answered = MemberShares(), set[str]()
        self.paths, self.covariances = truth.gather(self._watch(forecaster, frames, truth))
        self.found = np.isfinite(self.paths).all(axis=(1, 2))

    def _watch(
        self, forecaster: Forecaster, frames: Iterable[Frame], truth: GroundTruth
    ) -> Iterator[tuple[Frame, Forecasts]]:
        for frame, forecasts in forecaster.replay(frames):
            rows, people = truth.rows(frame, forecasts.ids)
            if len(rows):
                seen = forecaster.observation
                offsets = forecaster.ensemble.members_offsets(seen.windows[people])
                members = truth.now[rows] + offsets[:, :, : len(SCORED_S), :2] * max(seen.size)
                errors = distances(members, truth.future[rows]).mean(axis=-1)
                self.sample_times[rows] = forecaster.time
                self.master[rows] = members[MASTER]
                self.oracle[rows] = members[errors.argmin(axis=0), np.arange(len(rows))]
            self.members.note(forecaster)
            self.answered.update(forecasts.ids)
            yield frame, forecasts


def compare(
    name: str,
    frames: Sequence[Frame],
    network: nn.Module,
    settings: ForecasterSettings,
    show: Callable[[Sequence[Frame], str], Iterable[Frame]],
    for_verdict: bool = False,
) -> Comparison | None:
    """None if nothing can be scored. `show` wraps each pass, for progress.

    `for_verdict` adds the Kalman filter, and allows for the faults of any tracker.
    """
    truth = GroundTruth(frames, any_tracker=for_verdict)
    if not truth.keys:
        return None
    run = Run(Forecaster(network, settings), show(frames, AOL), truth)
    if not (found := run.found).any():
        return None
    paths = {LINE: truth.best_line(found), FROZEN: run.paths}
    if not settings.frozen:
        # Without `learn`, which would only calibrate ellipses that are not scored.
        frozen = Forecaster(network, replace(settings, frozen=True))
        paths[FROZEN], _ = truth.gather((f, frozen.predict(f)) for f in show(frames, FROZEN))
    lone = Forecaster(network, replace(settings, frozen=False), METHODS["b_aol"])
    paths[B_AOL], _ = truth.gather(lone.replay(show(frames, B_AOL)))
    paths |= {AOL: run.paths, ORACLE: run.oracle}
    paths = {method: each[found] for method, each in paths.items()}
    if for_verdict:
        paths[KALMAN] = _kalman(truth, found)
    return Comparison(
        name=name,
        unit="px",
        ahead=SCORED_S,
        keys=[truth.keys[row] for row in np.flatnonzero(found)],
        times=run.sample_times[found],
        past=np.hstack([truth.now, truth.past])[found],
        future=truth.future[found],
        paths=paths,
        covariances=run.covariances[found],
        members=run.members,
        missing=int((~found).sum()),
        tracked=len({name for frame in frames for name in frame.detections.ids}),
        answered=len(run.answered),
    )


def _kalman(truth: GroundTruth, found: np.ndarray) -> np.ndarray:
    centres, heights = truth.boxes[:, :2], truth.boxes[:, 3]
    runs = unbroken_runs(truth.tracks, truth.seen_at, LONGEST_GAP_S)
    seen = FilterInput(runs, truth.seen_at, centres, heights / np.median(heights), 0 * centres)
    return tuned_forecasts(seen, truth.sightings[found], truth.future[found], SCORED_S, IN_IMAGE)
