"""3D detections as measurements of people's positions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.common.notices import Notice
from aol_ros.geometry.vectors import (
    norms,
    zero_nans,
)
from aol_ros.people import motion
from aol_ros.people.locating.association import BOX_BIAS, associate
from aol_ros.people.table import PersonTable
from aol_ros.people.tracker import Tracker

NOISE_M = 0.08
LIFETIME_S = 0.45  # for so long, a depth or a box counts as current
# An id that moves further than this has passed to someone else.
JUMP_M, JUMP_M_PER_S = 1.0, 5.0
# A depth that is this far behind someone who still has a box has hit the wall behind them.
BEHIND_M, BEHIND_FACTOR = 0.5, 1.4
SAME_BEARING = 0.08  # radians
FAILING_M = 2.5  # depth sensors lose someone who comes this close
SLOWING_TIME_S = 1.0  # someone who is detected but not placed is taken to come to a halt


@dataclass
class DepthSensor:
    """One source of 3D detections. Each has its own stamps and ids."""

    number: int
    tracker: Tracker
    frame_id: str = ""  # of its points
    time: float = 0.0  # of its latest message, on its tracker's clock
    sees_more: bool = False  # than the camera, as a lidar does


def has_depth(people: np.ndarray, now: float) -> np.ndarray:
    return now - people["depth_at"] < LIFETIME_S


def whose_points(
    table: PersonTable,
    points: np.ndarray,
    ids: Sequence[str],
    sensor: int,
    robot: np.ndarray,
    lag: float,
    notices: Counter[Notice],
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's row of the table, and whether the point is believed."""
    now, names = table.clock.time, np.array(ids, dtype=object)
    own = np.where(table.rows["depth_sensor"] == sensor, table.rows["depth_id"], "")
    row_of = {name: row for row, name in enumerate(own.tolist()) if name}
    rows = np.array([row_of.get(name, -1) for name in ids], dtype=int)

    # An id is trusted unless it has jumped.
    if len(named := np.flatnonzero(rows >= 0)):
        people = table.rows[rows[named]]
        reach = JUMP_M + JUMP_M_PER_S * np.maximum(lag, now - people["depth_at"])
        jumped = norms(points[named] - people["point"]) > reach + 3 * norms(people["bias"])
        if len(switched := named[jumped & ~_too_far(points[named], people, robot, now)]):
            notices[Notice.ID_SWITCH] += len(switched)
            table.rows["depth_id"][rows[switched]], rows[switched] = "", -1
    free = table.located
    free[rows[rows >= 0]] = False

    # Someone whom only depth has shown may yet turn out to be the person in a box.
    named = np.flatnonzero(rows >= 0)
    boxless = named[table.rows["camera"][rows[named]] < 0]
    boxed = free & (table.rows["camera"] >= 0) & ~has_depth(table.rows, now)
    found, known = _match(table, points, names, boxless, np.flatnonzero(boxed), lag)
    table.merge(known, rows[found])
    rows[found], free[known], table.rows["jitter"][known] = known, False, 0
    # Boxes that are not calibrated can be joined only by their ids.
    unplaced = {
        name: row
        for row in np.flatnonzero(~table.located).tolist()
        if (name := table.rows["box_id"][row])
    }
    for index in (index for index, name in enumerate(ids) if name in unplaced):
        if rows[index] < 0 or table.rows["camera"][rows[index]] < 0:
            if rows[index] >= 0:
                table.merge(np.array([unplaced[ids[index]]]), rows[index, None])
            rows[index] = unplaced[ids[index]]

    # Any other point is of the person who is expected there, or of someone new.
    found, known = _match(table, points, names, np.flatnonzero(rows < 0), np.flatnonzero(free), lag)
    rows[found] = known
    if (rows < 0).any():
        _assign_by_sight(table, points, names, rows, robot)
    if len(new := np.flatnonzero(rows < 0)):
        rows[new] = table.add(names[new].tolist())
    table.rows["depth_id"][rows], table.rows["depth_sensor"][rows] = names, sensor
    renamed = (table.rows["camera"][rows] < 0) & (names != "")
    table.rows["id"][rows[renamed]] = names[renamed]

    if (wrong := _too_far(points, table.rows[rows], robot, now)).any():
        notices[Notice.DEPTH_TOO_FAR] += int(wrong.sum())
    return rows, ~wrong


def update_by_depth(
    people: np.ndarray, points: np.ndarray, failed: Sequence[str], now: float, lag: float
) -> None:
    points = points + lag * zero_nans(people["state"][:, 2:])
    # The first depth of someone who was ranged by their box is a correction, not a step.
    if (corrected := people["jitter"] > 0).any():
        corrections = (points - people["state"][:, :2])[corrected]
        people["state"][corrected, :2] += corrections
        people["correction"][corrected] += corrections
        people["scale"][corrected] = np.nan
    motion.update(people, points, _noise(len(points), lag))
    people["point"] = people["viewpoint"] = people["state"][:, :2] if lag else points
    people["depth_at"], people["jitter"], people["bias"] = now, 0, 0
    people["failures"] = failed.count("")


def keep_detected(
    people: np.ndarray,
    sensor: int,
    failed: Sequence[str],
    distances: np.ndarray,
    now: float,
    elapsed: float,
) -> np.ndarray:
    """Holds on to those whom detections without depth show to be there. Returns who they are.

    `failed` are the ids of those. One without an id must be new since the person's last depth.
    """
    unnamed = (distances < FAILING_M) & (failed.count("") > people["failures"])
    kept = np.where(people["depth_id"] == "", unnamed, np.isin(people["depth_id"], failed))
    kept &= (people["depth_at"] > -np.inf) & (people["depth_sensor"] == sensor)
    people["missed"][kept], people["overdue"][kept] = 0, False
    adrift = kept & (now - people["placed_at"] > LIFETIME_S)
    people["state"][adrift, 2:] *= np.exp(-elapsed / SLOWING_TIME_S)
    return kept


def _match(
    table: PersonTable,
    points: np.ndarray,
    names: np.ndarray,
    chosen: np.ndarray,
    rows: np.ndarray,
    lag: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the `chosen` points that pair up with one of these rows, and those rows."""
    if not (len(chosen) and len(rows)):
        return chosen[:0], rows[:0]
    people = table.rows[rows]
    people["state"][:, :2] -= lag * people["state"][:, 2:]
    shares = np.where(np.isnan(people["height"]) | people["assumed"], 2 * BOX_BIAS, BOX_BIAS) * (
        people["jitter"] > 0
    )
    biases = shares[:, None] * (people["state"][:, :2] - people["viewpoint"])
    same_id = names[chosen, None] == people["id"]
    found, known = associate(
        points[chosen], _noise(len(chosen), lag), biases[None], people, same_id
    )
    return chosen[found], rows[known]


def _assign_by_sight(
    table: PersonTable, points: np.ndarray, names: np.ndarray, rows: np.ndarray, robot: np.ndarray
) -> None:
    """Fills in `rows` for points that lie too far behind a boxed person who has no other."""
    now, people = table.clock.time, table.rows
    lacking = table.located & (now - people["boxed_at"] < LIFETIME_S)
    lacking[rows[rows >= 0]] = False
    for row in np.flatnonzero(lacking):
        turns = ((points - robot) @ (1, 1j)) / ((people["state"][row, :2] - robot) @ (1, 1j) + 1e-9)
        theirs = (abs(np.angle(turns)) < SAME_BEARING) | (names == people["box_id"][row])
        behind = (rows < 0) & theirs & _too_far(points, people[row, None], robot, now)
        rows[np.flatnonzero(behind)[:1]] = row


def _too_far(points: np.ndarray, people: np.ndarray, robot: np.ndarray, now: float) -> np.ndarray:
    """Whether each person's box rules that depth out."""
    ranges, expected = (norms(each - robot) for each in (points, people["state"][:, :2]))
    sudden = ~np.isnan(people["scale"]) & (ranges > BEHIND_FACTOR * expected + BEHIND_M)
    impossible = ranges > people["farthest"] + BEHIND_M
    return (now - people["boxed_at"] < LIFETIME_S) & (sudden | impossible)


def _noise(count: int, lag: float) -> np.ndarray:
    return np.tile((NOISE_M**2 + lag**2 / 4) * np.eye(2), (count, 1, 1))
