"""Labels a stream of features, which unlike a clip has no beginning and no end."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from aol_ros.action.model import ActionModel, likeliest_action
from aol_ros.action.recognizer import FrameHistory, Recognizer
from aol_ros.action.settings import LabellerSettings
from aol_ros.action.types import SCENE, UNDECIDED, ActionLabel
from aol_ros.common.clock import jumped_back


@dataclass
class Subject:
    recognizer: Recognizer
    first_seen: float
    last_seen: float = 0.0
    serial: int = 0
    history: FrameHistory = field(default_factory=FrameHistory)
    probabilities: np.ndarray = field(default_factory=lambda: np.empty(0))


class Labeller:
    def __init__(self, model: ActionModel, settings: LabellerSettings) -> None:
        self._model, self.settings = model, settings
        self._subjects: dict[str, Subject] = {}
        self._time = -np.inf

    def step(
        self,
        time: float,
        features: Mapping[str, np.ndarray],
        serials: Mapping[str, int] | None = None,
    ) -> list[ActionLabel]:
        """Features that come late or twice are ignored; a jump back starts afresh.

        A subject whose serial has changed is someone else, and starts afresh too.
        """
        serials = serials or {}
        if jumped_back(time - self._time):
            self._subjects, self._time = {}, -np.inf
        if time > self._time:
            self._time = time
            self._subjects = {
                name: subject
                for name, subject in self._subjects.items()
                if time - subject.last_seen <= self.settings.max_gap
                and serials.get(name, subject.serial) == subject.serial
            }
            self._observe(features)
            for name in features:
                self._subjects[name].serial = serials.get(name, 0)
        return [self._label(name, subject) for name, subject in self._subjects.items()]

    def _observe(self, features: Mapping[str, np.ndarray]) -> None:
        model = self._model
        if model.person and SCENE in features:
            scene = features[SCENE]
            join = model.layout.in_surroundings
            people = {name: join(x, scene) for name, x in features.items() if name != SCENE}
            self._update(model.scene, {SCENE: scene})
            self._update(model.person, people)
        else:  # a person's crop is taken for a clip of that person
            self._update(model.scene, features)

    def _update(self, recognizer: Recognizer, features: Mapping[str, np.ndarray]) -> None:
        if not features:
            return
        for name in features:
            if name not in self._subjects or self._subjects[name].recognizer is not recognizer:
                self._subjects[name] = Subject(recognizer, self._time)
        subjects = [self._subjects[name] for name in features]
        history = [subject.history for subject in subjects]
        results = recognizer.update(history, self._time, np.stack(list(features.values())))
        for subject, probabilities in zip(subjects, results, strict=True):
            subject.last_seen, subject.probabilities = self._time, probabilities

    def _label(self, name: str, subject: Subject) -> ActionLabel:
        guess, confidence = likeliest_action(subject.probabilities, self._model.classes)
        needed = self.settings.threshold or subject.recognizer.tuning.threshold
        label = guess if confidence > needed and guess != UNDECIDED else None
        observed = subject.last_seen - subject.first_seen
        return ActionLabel(name, label, confidence, subject.probabilities, observed)
