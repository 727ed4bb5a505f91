"""What a model of film actions says about people in the street."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from aol_ros.action.features.crops import around
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.sampling import CropScheduler, ImageSampler
from aol_ros.action.labeller import Labeller
from aol_ros.action.model import ActionModel
from aol_ros.action.settings import BudgetSettings, LabellerSettings
from aol_ros.action.types import SCENE, UNDECIDED
from aol_ros.common.clock import NS_PER_S
from aol_ros.recordings.tracks.mot import MotRecording

TRUE_IN_A_STREET = (UNDECIDED, "walk")
STRIDE = 2  # the `features` node keeps up with about every second image that it samples

Described = tuple[float, dict[str, np.ndarray]]  # a time, and each subject's features


def describe(extractor: Extractor, recording: MotRecording) -> Iterator[Described]:
    """As the `features` node would."""
    sampler: ImageSampler[np.ndarray] = ImageSampler(extractor.reads_window)
    scheduler, count = CropScheduler(BudgetSettings()), 0
    for found, image, *_ in recording.shots():
        assert image is not None
        if (sample := sampler.offer(found.stamp_ns / NS_PER_S, image)) is None:
            continue
        if (count := count + 1) % STRIDE == 1:
            boxes = found.boxes * image.shape[1] / recording.size.width
            features = {SCENE: extractor.scene(sample)}
            for row in scheduler.choose(sample.time, found.ids, boxes[:, 3]):
                if region := around(boxes[row], image):
                    features[found.ids[row]] = extractor.person(sample, region)
            yield sample.time, features


def count_labels(model: ActionModel, stream: Iterable[Described]) -> dict[str, Counter[str]]:
    """How often each label is given, to `people` and to the `scene`."""
    labeller = Labeller(model, LabellerSettings())
    counts: dict[str, Counter[str]] = {"people": Counter(), "scene": Counter()}
    for time, features in stream:
        for each in labeller.step(time, features):
            counts["scene" if each.id == SCENE else "people"][each.label or UNDECIDED] += 1
    return counts
