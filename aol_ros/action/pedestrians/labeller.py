"""Gives every tracked person a label, and the probability that they cross the road."""

from dataclasses import dataclass, field

import numpy as np

from aol_ros.action.pedestrians import falls
from aol_ros.action.pedestrians.classes import (
    CLASSES,
    DOWN,
    MOVING,
    RUNNING,
    STANDING,
    STARTING,
    STOPPING,
    WALKING,
)
from aol_ros.action.pedestrians.cues import Cues
from aol_ros.action.pedestrians.history import History, Past
from aol_ros.action.pedestrians.model import PedestrianModel
from aol_ros.action.pedestrians.starts import StartMemory
from aol_ros.action.pedestrians.viewpoint import Viewpoint
from aol_ros.action.types import ActionLabel
from aol_ros.common.clock import NS_PER_S, PAUSE_S, jumped_back
from aol_ros.geometry.camera_path import CameraStep

NONE = -1
YOUNGEST_S = 0.15  # a shorter track shows no motion
LONGEST_UNSEEN_S = 0.7  # then a label is withdrawn, unless the person is down
# The probabilities that the labels need. A start is urgent, so it is called as soon as standing is
# in doubt, if enough of that doubt is about a start.
SURE_STANDING, SURE_MOVING, STARTING_SHARE = 0.7, 0.85, 0.3
SURE_STANDING_IN_BOXES = 0.75  # without metres, someone who comes head on seems to stand
RUNNING_SHARE, STOPPING_SHARE = 0.65, 0.4  # of the probability that they move
POSSIBLE, STILL_MOVING = 0.04, 0.3  # to keep a label that was given before


@dataclass
class Watched:
    since_ns: int
    label: int = NONE
    probabilities: np.ndarray = field(default_factory=lambda: np.ones(len(CLASSES)) / len(CLASSES))
    crossing: float = np.nan
    shape: float = 0.0  # their box's log aspect ratio, when they were last seen to be down


class PedestrianLabeller:
    def __init__(self, model: PedestrianModel | None = None) -> None:
        self._model = model or PedestrianModel.load()
        self._history, self._viewpoint, self._starts = History(), Viewpoint(), StartMemory()
        self._people: dict[int, Watched] = {}
        self._stamp_ns = 0

    def add_camera_step(self, step: CameraStep) -> None:
        self._history.add_camera_step(step)

    def step(self, cues: Cues) -> list[ActionLabel]:
        """One label for each person in the cues."""
        elapsed = (cues.stamp_ns - self._stamp_ns) / NS_PER_S
        if jumped_back(elapsed) or elapsed >= PAUSE_S:  # a new predictor gives the serials again
            self._history, self._people = History(), {}
        self._stamp_ns, known = cues.stamp_ns, self._people
        serials = cues.serials.tolist()
        people = [known.get(serial) or Watched(cues.stamp_ns) for serial in serials]
        self._people = dict(zip(serials, people, strict=True))
        if len((past := self._history.update(cues)).rows):
            measured = [people[row] for row in past.rows.tolist()]
            self._label(measured, past)
            self._estimate_crossing(measured, past, cues.faces_ahead)
        answers = zip(cues.ids, people, (cues.unseen > LONGEST_UNSEEN_S).tolist(), strict=True)
        return [_answer(*each, cues.stamp_ns) for each in answers]

    def _label(self, people: list[Watched], past: Past) -> None:
        odds, before = self._model.label_probabilities(past), np.array([p.label for p in people])
        placed = past.travel_ages > 0
        if (waits := placed & _among(before, [STANDING, STARTING])).any():
            ratios = self._starts.likelihood_ratios(past.select(waits))
            odds[np.ix_(waits, np.array([STARTING, WALKING]))] *= ratios[:, None]
            odds /= odds.sum(axis=1, keepdims=True)
        down = self._find_down(people, past, odds, before == DOWN)
        odds[down, DOWN] += odds[down, STANDING]
        odds[down, STANDING] = 0

        labels = np.where(down, DOWN, _by_motion(odds, before, placed))
        if (under_way := placed & (before == STARTING) & _among(labels, MOVING)).any():
            self._starts.remember(past.select(under_way))
        labels[np.maximum(past.box_ages, past.travel_ages) < YOUNGEST_S] = NONE
        for person, label, probabilities in zip(people, labels.tolist(), odds, strict=True):
            person.label, person.probabilities = label, probabilities

    def _find_down(
        self, people: list[Watched], past: Past, odds: np.ndarray, was_down: np.ndarray
    ) -> np.ndarray:
        if not (was_down | (odds[:, DOWN] > falls.SURE)).any():
            return was_down
        fell, shapes = falls.have_fallen(past, odds[:, DOWN]), falls.shapes_of(past)[:, 0]
        for row in np.flatnonzero(fell):
            people[row].shape = shapes[row]
        # The fall soon leaves the history. They stay down until they get up or move on.
        lie = falls.may_still_lie(past, np.array([person.shape for person in people]))
        return fell | (was_down & lie & (odds[:, MOVING].sum(axis=1) < SURE_MOVING))

    def _estimate_crossing(self, people: list[Watched], past: Past, faces_ahead: bool) -> None:
        odds, boxed = np.full(len(people), np.nan), past.box_ages >= 0
        if faces_ahead and boxed.any() and self._viewpoint.fits_a_car(seen := past.select(boxed)):
            odds[boxed] = self._model.crossing_probabilities(seen)
        for person, probability in zip(people, odds.tolist(), strict=True):
            person.crossing = probability


def _by_motion(odds: np.ndarray, before: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """First whether they move, and then how, so that a doubt between two gaits leaves a label."""
    moving = odds[:, MOVING].sum(axis=1)
    gaits = np.where(odds[:, STOPPING] > STOPPING_SHARE * moving, STOPPING, WALKING)
    gaits[odds[:, RUNNING] > RUNNING_SHARE * moving] = RUNNING
    stands = odds[:, STANDING] > np.where(placed, SURE_STANDING, SURE_STANDING_IN_BOXES)
    # A start or a stop goes on until they plainly walk, or plainly stand.
    goes_on = np.where(odds[np.arange(len(odds)), before] > POSSIBLE, before, NONE)
    starts = odds[:, STARTING] > STARTING_SHARE * (1 - odds[:, STANDING])
    cases = [moving > SURE_MOVING, stands, starts | (goes_on == STARTING), goes_on == STOPPING]
    # One stray position does not end a walk.
    cases.append(placed & _among(before, [STARTING, *MOVING]) & (moving > STILL_MOVING))
    return np.select(cases, [gaits, STANDING, STARTING, STOPPING, gaits], NONE)


def _among(labels: np.ndarray, some: list[int]) -> np.ndarray:
    """As `np.isin`, which takes ten times as long on so few."""
    return (labels[:, None] == some).any(axis=1)


def _answer(name: str, person: Watched, lost: bool, stamp_ns: int) -> ActionLabel:
    odds, observed = person.probabilities, (stamp_ns - person.since_ns) / NS_PER_S
    if person.label == NONE or (lost and person.label != DOWN):
        return ActionLabel(name, None, float(odds.max()), odds, observed, person.crossing)
    label, confidence = CLASSES[person.label], float(odds[person.label])
    return ActionLabel(name, label, confidence, odds, observed, person.crossing)
