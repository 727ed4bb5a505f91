"""The one state of each person, and the only place where a person is added, merged or let go.

Boxes and depth are measurements of that state. Between them it coasts at constant velocity.
"""

from collections.abc import Sequence
from itertools import compress
from math import log

import numpy as np

from aol_ros.common.clock import NS_PER_S, PAUSE_S, ROUNDING_S, SHORTEST_STEP_NS, StreamClock
from aol_ros.common.sizes import MAX_PEOPLE
from aol_ros.geometry.vectors import (
    norms,
    zero_nans,
)
from aol_ros.people import motion
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame

# Positions are in the tracking frame (see EgoMotion), and times are the table's.
# Whole rows are slow to copy, as they hold objects. Prefer `rows["box"][some]` to `rows[some]`.
PERSON = np.dtype(
    [
        ("serial", int),  # never given to another person, as a detector's id may be
        ("id", object),  # as published
        ("born_at", float),
        ("seen_at", float),
        ("sightings", int),
        ("missed", float),  # seconds since then, weighted by how well a sensor could have seen them
        ("overdue", bool),  # whether a message that should have had them has come since
        ("score", float),
        ("row", int),  # the caller's label of the detection; see Detections.rows
        # Motion.
        ("state", float, 4),  # x, y, vx, vy; NaN until they have been located
        ("covariance", float, (4, 4)),
        ("bias", float, 2),  # one standard deviation of the range's lasting error, along the ray
        ("point", float, 2),  # the latest measured position, from which forecasts start
        ("placed_at", float),  # when that was
        ("correction", float, 2),  # the sum of the changes in position that were not walking
        ("jitter", float),  # the standard deviation of that measurement's range
        ("viewpoint", float, 2),  # where the camera was that it came from
        # Their box.
        ("camera", int),  # which camera sees them; -1 for none
        ("box_id", object),  # the id that this camera's tracker knows them by
        ("box", float, 4),
        ("box_velocity", float, 2),  # of its centre, in pixels a second
        ("boxed_at", float),
        ("box_score", float),
        ("confident", bool),  # whether their latest detection was
        ("score_changes", int),
        ("farthest", float),  # from the robot, that this box allows
        # Their body, as that camera measures it; see ranging/.
        ("height", float),  # standing; NaN until it is measured or assumed
        ("assumed", bool),  # their height is from a cut box, and will be measured again
        ("revision", float),  # how far what their last box taught moves them in the next
        ("top", float),  # the height of their head now
        ("radius", float),  # standing
        ("radius_variance", float),
        ("sprawl", float),  # their radius now
        ("level", float),  # of the ground under them, above the terrain's estimate of it
        ("level_age", float),  # seconds since their feet showed that
        ("slot", int),  # in the camera's terrain; -1 for none
        ("bodied_at", float),  # when this row began, and with it the estimate of their body
        ("ranged_alike", bool),  # their box has a new id, but is ranged just as the last one was
        ("hypothesis", int),  # of what their box shows; -1 for none yet
        ("evidence", float, 3),  # against each hypothesis
        ("head_cut", bool),
        ("feet_cut", bool),
        ("sliver", bool),
        # Their depth.
        ("depth_sensor", int),
        ("depth_id", object),  # the id that this sensor knows them by
        ("depth_at", float),
        ("failures", int),  # detections without id or depth, in the last message that gave theirs
        ("scale", float),  # the range by depth over the range by their box; NaN until known
    ],
    align=True,  # or numpy would copy a field before each calculation with it
)
BLANK = np.zeros(1, PERSON)
for _name in ("state", "box", "box_score", "height", "top", "radius", "scale", "farthest"):
    BLANK[_name] = np.nan
BLANK["camera"] = BLANK["slot"] = BLANK["hypothesis"] = BLANK["row"] = -1
BLANK["placed_at"] = BLANK["boxed_at"] = BLANK["depth_at"] = -np.inf
BLANK["id"] = BLANK["box_id"] = BLANK["depth_id"] = ""
MOTION = ("serial", "born_at", "sightings", "state", "covariance", "correction", "box_velocity")
DEPTH = ("depth_sensor", "depth_id", "depth_at", "failures")
BOX = ("camera", "box_id", "box", "boxed_at", "seen_at", "row")

# An id whose box moves or grows faster than this has passed to someone else.
JUMP_HEIGHTS, JUMP_IMAGES_PER_S, JUMP_SIZE_RATIO = 1.0, 1.0, 3.0
# A tracker that only extrapolates a box repeats its score. After so many changes, it is no chance.
CHANGING_SCORES, SATURATED_SCORE = 4, 0.99

BOX_VELOCITY_TIME_S = 0.4

PATIENCE_S = 1.3  # for so long, someone close by is kept at a place that the camera sees empty
FAR_PATIENCE_S, NEAR_M, FAR_M = 0.45, 4.5, 8.0
CONFIRMED_SIGHTINGS, CONFIDENT_SCORE, WEAK_BELIEF = 6, 0.5, 0.2
BELIEVED = (3.0, 5.0), (0.5, 0.0)  # the least belief, at two distances
LEAST_MISS_RATE = 0.2  # where no sensor can see, time counts this much
LONGEST_MISS_S = 0.5  # one message without someone never counts for more
DORMANT_S = 1.5  # someone who is no longer published is still recognised until then
SPARE_IDS = 10**9  # plus their serial, for someone who has lost their id; a number, as most ids are
MAX_ROWS = 2 * MAX_PEOPLE  # against a tracker that invents new ids in every frame


class PersonTable:
    def __init__(self) -> None:
        self.rows = BLANK[:0].copy()
        self.clock = StreamClock()
        self._next_serial = 1
        self._predicted_to = 0.0

    @property
    def located(self) -> np.ndarray:
        return ~np.isnan(self.rows["state"][:, 0])

    def advance(self, stamp_ns: int) -> float:
        """Move on to this stamp, if it is the newest. Returns how many seconds it is behind."""
        before = self.clock.time
        if self.clock.stamp_ns is not None and stamp_ns - self.clock.stamp_ns < SHORTEST_STEP_NS:
            return max(0, self.clock.stamp_ns - stamp_ns) / NS_PER_S
        self.clock.advance(stamp_ns)
        if (step := self.clock.time - before) >= PAUSE_S - ROUNDING_S:
            self.rows = self.rows[:0]
        self.rows["missed"] += LEAST_MISS_RATE * step
        return 0.0

    def restart(self, stamp_ns: int) -> None:
        """Forget everyone, and go on from an earlier stamp."""
        self.clock.advance(stamp_ns)
        self.rows = self.rows[:0]

    def coast(self) -> None:
        """Bring everyone's position and its covariance up to the present."""
        step, self._predicted_to = self.clock.time - self._predicted_to, self.clock.time
        if step and self.located.any():
            rows = self.rows
            rows["state"], rows["covariance"] = motion.predict(
                rows["state"], rows["covariance"], step
            )

    def identify(
        self, frame: Frame, camera: int, lag: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns each box's row, which ids have passed to someone else, and which boxes coast."""
        found, table, now = frame.detections, self.rows, self.clock.time - lag
        (own,) = (table["camera"] == camera).nonzero()
        row_of = dict(zip(table["box_id"][own].tolist(), own.tolist(), strict=True))
        rows = np.array([row_of.get(name, -1) for name in found.ids], dtype=int)
        switched = known = rows >= 0
        if len(own):
            elapsed = now - table["boxed_at"][rows]
            switched = known & _jumped(table["box"][rows], found.boxes, elapsed, max(frame.size))
        if (new := ~known | switched).any():
            table["box_id"][rows[switched]] = ""
            rows[new] = self.add(list(compress(found.ids, new)))
            table = self.rows
            table["camera"][rows[new]], table["box_id"][rows[new]] = camera, table["id"][rows[new]]

        repeated, changes = table["box_score"][rows] == found.scores, table["score_changes"][rows]
        coasting = repeated & (changes >= CHANGING_SCORES) & (found.scores < SATURATED_SCORE)
        table["box_score"][own], table["score_changes"][own] = np.nan, 0
        table["score_changes"][rows] = np.where(coasting, changes, (changes + 1) * ~repeated)
        table["box_score"][rows] = found.scores
        return rows, switched, coasting

    def store_boxes(self, found: Detections, rows: np.ndarray, lag: float) -> None:
        """Call this after `identify`. It is apart so that forecasts in pixels need not wait."""
        table, now = self.rows, self.clock.time - lag
        elapsed = np.maximum(now - table["boxed_at"][rows], 1e-3)[:, None]
        velocities = zero_nans(found.boxes - table["box"][rows])[:, :2] / elapsed
        before, gains = table["box_velocity"][rows], -np.expm1(elapsed / -BOX_VELOCITY_TIME_S)
        table["box_velocity"][rows] = before + gains * (velocities - before)
        table["box"][rows], table["boxed_at"][rows] = found.boxes, now
        table["row"][rows] = np.arange(len(rows)) if found.rows is None else found.rows
        self.see(rows, lag, found.scores)

    def add(self, ids: Sequence[str]) -> np.ndarray:
        """Returns the new rows. Someone without an id is named by their serial."""
        new = BLANK.repeat(len(ids))
        new["serial"] = serials = self._next_serial + np.arange(len(ids))
        new["id"] = [name or f"3d{serial}" for name, serial in zip(ids, serials, strict=True)]
        new["born_at"] = new["bodied_at"] = self.clock.time
        new["seen_at"] = -np.inf
        self._next_serial += len(ids)
        self.rows = np.concatenate([self.rows, new], dtype=PERSON)
        return len(self.rows) - len(ids) + np.arange(len(ids))

    def see(self, rows: np.ndarray, lag: float, scores: np.ndarray) -> None:
        table = self.rows
        table["seen_at"][rows] = np.maximum(table["seen_at"][rows], self.clock.time - lag)
        table["sightings"][rows] += 1
        table["overdue"][rows] = False
        table["missed"][rows], table["confident"][rows] = 0, scores >= CONFIDENT_SCORE

    def split(self, rows: np.ndarray) -> np.ndarray:
        """These people's boxes turned out to be someone else's. Returns the new rows for those."""
        new = self.add(self.rows["box_id"][rows].tolist())
        for name in BOX:
            self.rows[name][new] = self.rows[name][rows]
        self.rows["sightings"][new] = 1
        self.rows["box_id"][rows], self.rows["boxed_at"][rows] = "", -np.inf
        self.rows["seen_at"][rows] = self.clock.time - SHORTEST_STEP_NS / NS_PER_S
        return new

    def merge(self, new: np.ndarray, old: np.ndarray) -> None:
        """These new boxes are of people who are known. Their motion goes on; their body is new."""
        for name in MOTION + DEPTH:
            self.rows[name][new] = self.rows[name][old]
        self.rows["serial"][old] = -1

    def miss(self, rows: np.ndarray, rates: np.ndarray, elapsed: float) -> None:
        """A message lacked these people. `rates` is how surely it would have shown each."""
        self.rows["missed"][rows] += (1 - LEAST_MISS_RATE) * rates * min(elapsed, LONGEST_MISS_S)
        self.rows["overdue"][rows] = True

    def present(self, distances: np.ndarray, primary: int) -> np.ndarray:
        """Let go of those who are gone, and return the rows of those to publish, latest first."""
        table = self.rows
        recent = self.clock.time - table["seen_at"] <= DORMANT_S
        present = recent & ~table["overdue"]
        if not present.all():
            present |= table["missed"] <= self._patience(distances)
        keep = (present | recent) & (table["serial"] > 0)
        if len(keep) > MAX_ROWS:
            keep[np.argsort(-table["seen_at"], kind="stable")[MAX_ROWS:]] = False
        if not keep.all():
            self.rows, present = table[keep], present[keep]
        (rows,) = present.nonzero()
        self._make_ids_unique(rows, primary)
        return rows[np.lexsort((self.rows["row"][rows], -self.rows["seen_at"][rows]))]

    def _patience(self, distances: np.ndarray) -> np.ndarray:
        """For how long each person may be missed."""
        table, located = self.rows, self.located
        distances = np.where(located, distances, FAR_M)
        patience = np.interp(distances, (NEAR_M, FAR_M), (PATIENCE_S, FAR_PATIENCE_S))
        # A brief or weak detection may have been false. Right by the robot, it is believed anyway.
        belief = np.minimum(1.0, table["sightings"] / CONFIRMED_SIGHTINGS) ** 2
        belief *= np.where(table["confident"], 1.0, WEAK_BELIEF)
        return patience * np.maximum(belief, np.interp(distances, *BELIEVED) * located)

    def _make_ids_unique(self, rows: np.ndarray, primary: int) -> None:
        """An id stays with the person whom the primary camera's tracker knows by it."""
        table = self.rows
        if len(set(table["id"][rows].tolist())) == len(rows):
            return
        taken: set[str] = set()
        has_box = table["box_id"][rows] != ""
        for row in rows[
            np.lexsort((-table["seen_at"][rows], table["camera"][rows] != primary, ~has_box))
        ]:
            spare = SPARE_IDS + table["serial"][row]
            while table["id"][row] in taken:
                table["id"][row], spare = str(spare), spare + SPARE_IDS
            taken.add(table["id"][row])


def _jumped(last: np.ndarray, boxes: np.ndarray, elapsed: np.ndarray, extent: float) -> np.ndarray:
    reach = JUMP_HEIGHTS * last[:, 3] + JUMP_IMAGES_PER_S * extent * elapsed
    growth = np.abs(np.log(boxes[:, 3] / last[:, 3]))
    return (norms((boxes - last)[:, :2]) > reach) | (growth > log(JUMP_SIZE_RATIO))


def scales_of(people: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(people["scale"]), 1.0, people["scale"])


def expected_boxes(people: np.ndarray, time: float) -> np.ndarray:
    boxes = people["box"].copy()
    boxes[:, :2] += (time - people["boxed_at"]).clip(0, 1)[:, None] * people["box_velocity"]
    return boxes
