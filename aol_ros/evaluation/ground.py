"""The comparison in metres: what the pipeline published, against where people were later measured.

Outcomes follow each person's travel, which only their own motion changes. It is then put where the
forecast was published, so that no later range correction or jump of the odometry counts as a miss.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from torch import nn

from aol_ros.evaluation.comparison import (
    AOL,
    CLOSEST,
    FROZEN,
    KALMAN,
    LINE,
    Comparison,
    MemberShares,
)
from aol_ros.evaluation.kalman import ON_GROUND, FilterInput, tuned_forecasts
from aol_ros.evaluation.tracks import (
    best_line,
    distances,
    numbered,
    points_around,
    tolerated_gap,
    unbroken_runs,
)
from aol_ros.people.detections import UNTRUSTED_SCORE
from aol_ros.people.people import People
from aol_ros.pipeline import InMetres, Input, Pipeline
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground.everyone import for_everyone
from aol_ros.trajectory.ground.windows import AHEAD_S
from aol_ros.trajectory.networks.ground import MODES
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import LONGEST_GAP_S

SCORED_STEPS = slice(1, 16, 2)
SCORED_S = AHEAD_S[SCORED_STEPS]  # 0.4 to 3.2 s
BEHIND_S = np.array([0.4, 0.8, 1.2])  # over which the lines' velocities are measured
OFFSETS_S = np.r_[0, -BEHIND_S, SCORED_S]
MAX_GAP_S = 0.45

ONE_CAMERA = (
    "The outcomes are AOL's own later estimates from one camera, not true positions. A lasting"
    " error in range does not show in them, so real misses are larger, and fewer lie in the"
    " ellipses."
)
NO_ODOMETRY = (
    "TF does not lead to the fixed frame. If the camera moved, its motion counts as the people's."
    " Nothing is learned in metres without it; for a camera that stands still, set --fixed-frame"
    " to its frame."
)

# One person who was measured at one moment, and what was published of them.
SIGHTING = np.dtype(
    [
        ("serial", int),
        ("id", object),
        ("number", int),
        ("time", float),
        ("epoch", int),  # how often the published frame has changed
        ("has_odometry", bool),
        ("sound", bool),  # not a tracker's extrapolation, nor from a box that hardly gives a range
        ("travel", float, 2),
        ("jitter", float, 2),
        ("range", float),
        # From travel to the published frame, as complex numbers.
        ("turn", complex),
        ("shift", complex),
        ("path", float, (len(SCORED_S), 2)),
        ("frozen", float, (len(SCORED_S), 2)),
        ("covariances", np.float32, (len(SCORED_S), 3)),
        ("probabilities", np.float32, MODES),
        ("mode_paths", np.float32, (MODES, len(SCORED_S), 2)),
        ("mode_covariances", np.float32, (MODES, 1, 3)),  # at the last step
    ]
)


def compare_on_ground(
    name: str,
    recording: Iterable[Input],
    pipeline: Pipeline,
    network: nn.Module,
    settings: ForecasterSettings,
) -> Comparison | None:
    """In one pass over the recording. None if nothing can be scored."""
    seen, members, tracked = _watch(recording, pipeline, network, settings)
    usable, left_out = np.flatnonzero(seen["sound"]), []
    if doubtful := len(seen) - len(usable):
        left_out.append(
            f"{doubtful} positions are not used as outcomes: they were extrapolated, or their box"
            " gave no sound range"
        )
    times = seen["time"][usable]
    # A new id that the predictor takes for a known person may well be someone else.
    tracks = numbered(seen[["serial", "id", "epoch"]][usable].tolist())
    runs = unbroken_runs(tracks, times, tolerated_gap(tracks, times, MAX_GAP_S))
    rows, points = points_around(runs, times, seen["travel"][usable], OFFSETS_S)
    rows = usable[rows]

    # Without odometry an outcome holds the robot's motion, so it serves only if there is no other.
    fixed = seen["has_odometry"][rows]
    kept = fixed | ~fixed.any()
    if not kept.all():
        left_out.append(f"{(~kept).sum()} samples are not scored: TF gave no fixed frame for them")
    found = kept & np.isfinite(seen["path"][rows]).all(axis=(1, 2))
    if not found.any():
        return None
    rows, points = rows[found], points[found]
    samples, answered = seen[rows], set(seen["id"].tolist())
    caveats = [NO_ODOMETRY] * (not fixed.any()) + [ONE_CAMERA] * bool(samples["jitter"].any())

    first = 1 + len(BEHIND_S)
    kalman = _kalman(seen, rows, points[:, first:])
    past, future = np.split(_as_published(points, samples), [first], axis=1)
    now, modes = past[:, :1], samples["mode_paths"]
    errors = distances(modes, future[:, None]).mean(axis=-1)
    closest = np.where(samples["probabilities"] > 0, errors, np.inf).argmin(axis=1)
    return Comparison(
        name=name,
        unit="m",
        ahead=SCORED_S,
        keys=samples[["number", "id"]].tolist(),
        times=samples["time"],
        past=past,
        future=future,
        paths={
            LINE: best_line(now, (now - past[:, 1:]) / BEHIND_S[:, None], future, SCORED_S),
            FROZEN: samples["frozen"],
            AOL: samples["path"],
            CLOSEST: modes[np.arange(len(modes)), closest],
            KALMAN: _as_published(kalman, samples),
        },
        covariances=samples["covariances"],
        members=members,
        missing=int((kept & ~found).sum()),
        tracked=len(tracked | answered),
        answered=len(answered),
        modes=Modes(samples["probabilities"], modes, samples["mode_covariances"]),
        ranges=samples["range"],
        left_out=left_out,
        caveats=caveats,
    )


def scored_modes(modes: Modes) -> Modes:
    """At the scored steps, and filled up with the last mode at no probability."""
    count = modes.paths.shape[1]
    filled = np.arange(MODES).clip(max=count - 1)
    return Modes(
        modes.probabilities[:, filled] * (np.arange(MODES) < count),
        modes.paths[:, filled, SCORED_STEPS],
        modes.covariances[:, filled, SCORED_STEPS],
    )


def _watch(
    recording: Iterable[Input], pipeline: Pipeline, network: nn.Module, settings: ForecasterSettings
) -> tuple[np.ndarray, MemberShares, set[str]]:
    """Every sighting, the members' shares, and the ids of all who were tracked."""
    pipeline.forecasters = {"ground": (forecaster := Forecaster(network, settings))}
    frozen = None if settings.frozen else Forecaster(network, replace(settings, frozen=True))
    moments, members, tracked = [np.zeros(0, SIGHTING)], MemberShares(), set[str]()
    epoch, frame = 0, None
    for result in pipeline.play(recording):
        if isinstance(result, People):
            tracked.update(result.rows["id"][~result.rows["overdue"]].tolist())
        elif isinstance(result, InMetres):
            people, published = result
            assert people.ground
            if frame != (frame := (people.ground.frame, people.has_odometry)):
                epoch += 1
            rival = for_everyone(frozen.predict(people.measurements), people) if frozen else None
            moments.append(_sightings(people, published, rival or published, epoch))
            members.note(forecaster)
    seen = np.concatenate(moments, dtype=SIGHTING)
    moments.clear()
    # With boxes and depth, a moment is answered twice. The last sound answer counts.
    order = np.lexsort((seen["sound"], seen["time"], seen["serial"]))
    last = np.ones(len(order), dtype=bool)
    last[:-1] = (np.diff(seen["serial"][order]) != 0) | (np.diff(seen["time"][order]) != 0)
    return seen[order[last]], members, tracked


def _sightings(people: People, published: Forecasts, frozen: Forecasts, epoch: int) -> np.ndarray:
    measured = np.isfinite(people.travels).all(axis=1)
    rows, new = people.rows[measured], np.zeros(measured.sum(), SIGHTING)
    new["serial"], new["id"] = rows["serial"], rows["id"]
    new["number"], new["time"] = people.number, people.time
    new["epoch"], new["has_odometry"] = epoch, people.has_odometry
    # Without odometry every score is marked, and so tells nothing.
    new["sound"] = (rows["score"] != UNTRUSTED_SCORE) | (not people.has_odometry)
    new["travel"], new["jitter"] = people.travels[measured], people.jitters[measured]
    new["range"] = np.hypot(*(rows["point"] - rows["viewpoint"]).T) * (rows["jitter"] > 0)
    new["turn"] = people.placement.turn
    new["shift"] = people.placement.move(rows["correction"]) @ (1, 1j)

    own, modes = _rows_of(rows["id"], published), scored_modes(published.modes)
    new["path"] = published.futures[own, SCORED_STEPS]
    new["frozen"] = frozen.futures[_rows_of(rows["id"], frozen), SCORED_STEPS]
    new["covariances"] = published.covariances[own, SCORED_STEPS]
    new["probabilities"], new["mode_paths"] = modes.probabilities[own], modes.paths[own]
    new["mode_covariances"] = modes.covariances[own, :, -1:]
    return new


def _rows_of(ids: np.ndarray, forecasts: Forecasts) -> list[int]:
    rows = {name: row for row, name in enumerate(forecasts.ids)}
    return [rows[name] for name in ids.tolist()]


def _as_published(travels: np.ndarray, samples: np.ndarray) -> np.ndarray:
    moved = travels @ (1, 1j) * samples["turn"][:, None] + samples["shift"][:, None]
    return np.stack([moved.real, moved.imag], axis=-1)


def _kalman(seen: np.ndarray, rows: np.ndarray, future: np.ndarray) -> np.ndarray:
    """It is given all that AOL is given: who is who, each travel, and each range's jitter."""
    runs = unbroken_runs(seen["serial"], seen["time"], LONGEST_GAP_S)
    given = FilterInput(runs, seen["time"], seen["travel"], np.ones(len(seen)), seen["jitter"])
    return tuned_forecasts(given, rows, future, SCORED_S, ON_GROUND)
