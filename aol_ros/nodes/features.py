"""The `features` node: features of the latest image, and of the people in it."""

import gc
from collections import deque

import numpy as np
from rclpy.publisher import Publisher

from aol_ros.action.features.crops import around
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.sampling import PERIOD_S, CropScheduler, ImageSampler, SampledImage
from aol_ros.action.settings import BudgetSettings, ExtractorSettings
from aol_ros.action.types import SCENE
from aol_ros.common.clock import NS_PER_S, jumped_back, stamp_ns
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.messages.actions import to_features_message
from aol_ros.msg import FeaturesArray
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.image_topics import ImageMessage
from aol_ros.nodes.support.images import ImageSubscriber
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.people import PeopleSubscriber
from aol_ros.nodes.support.worker import Worker
from aol_ros.people.detections import Detections

DETECTOR_DELAY_S = 0.5  # the longest that an image waits for its boxes
NICENESS = 5  # forecasts are more urgent than labels


class FeaturesNode:
    """The default labels need no features, so the extractor is loaded for the first subscriber."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._features = node, node.advertise(FeaturesArray, "features")
        self._started, self._refusal = False, ""
        if node.settings[ExtractorSettings] != ExtractorSettings():
            self._start()  # someone means to use it, and should hear of a wrong setting now
        node.add_periodic_task(self._start_if_wanted)
        node.add_diagnostics(self._diagnose)

    def _start(self) -> None:
        self._started = True
        Extraction(self._node, self._features)
        gc.freeze()  # as after configuring

    def _start_if_wanted(self) -> None:
        if not self._started and self._node.active and self._features.get_subscription_count():
            try:
                self._start()
            except Exception as error:
                self._refusal = f"Cannot load the extractor: {error}"
                if not isinstance(error, InputError):
                    raise  # for its traceback to be logged

    def _diagnose(self, health: Health) -> None:
        if self._refusal:
            health.errors.append(self._refusal)


class Extraction:
    """It reads images and people only while someone subscribes to the features."""

    def __init__(self, node: ManagedNode, features: Publisher) -> None:
        budget = node.settings[BudgetSettings]
        self._extractor = Extractor(node.settings[ExtractorSettings])
        self._sampler: ImageSampler[ImageMessage] = ImageSampler(self._extractor.reads_window)
        self._scheduler = CropScheduler(budget)
        self._waiting: deque[SampledImage[ImageMessage]] = deque(
            maxlen=round(2 * DETECTOR_DELAY_S / PERIOD_S)
        )
        self._boxes: deque[Detections] = deque(maxlen=60)
        # A newer job replaces one that the worker has not begun.
        self._jobs: deque[tuple[SampledImage[ImageMessage], Detections | None]] = deque(maxlen=1)
        self._decoded: tuple[ImageMessage | None, np.ndarray | None] = None, None

        self._features, wanted = features, features.get_subscription_count
        self._worker = Worker(node, "Extraction", self._extract, NICENESS)
        self._people = (
            PeopleSubscriber(node, self._on_people, wanted) if budget.max_people else None
        )
        self._images = ImageSubscriber(node, self._on_image, wanted)
        extractor = self._extractor
        node.get_logger().info(f"Extracting {extractor.layout.extractor} on {extractor.device}")

    def _on_image(self, image: ImageMessage) -> None:
        if sample := self._sampler.offer(stamp_ns(image) / NS_PER_S, image):
            if sample.earlier is None:
                self._waiting.clear()
            self._waiting.append(sample)
            self._dispatch()

    def _on_people(self, people: Detections) -> None:
        if self._boxes and jumped_back((people.stamp_ns - self._boxes[-1].stamp_ns) / NS_PER_S):
            self._boxes.clear()
        self._boxes.append(people)
        self._dispatch()

    def _dispatch(self) -> None:
        """Hand over the newest image whose boxes are here, or are not going to come."""
        times = np.array([boxes.stamp_ns / NS_PER_S for boxes in self._boxes] or [-np.inf])
        while self._waiting:
            oldest, newest = (self._waiting[end].time - times[-1] for end in (0, -1))
            if oldest > 1e-3 and newest < DETECTOR_DELAY_S:
                return
            sample = self._waiting.popleft()
            nearest = int(np.abs(times - sample.time).argmin())
            paired = abs(times[nearest] - sample.time) <= PERIOD_S
            self._jobs.append((sample, self._boxes[nearest] if paired else None))
            self._worker.wake()

    def _extract(self) -> None:
        if not self._jobs:
            return
        sample, people = self._jobs.pop()
        last, earlier = self._decoded
        if sample.earlier is not last:
            earlier = sample.earlier and self._images.decode(sample.earlier)
        if (image := self._images.decode(sample.image)) is None:
            return
        self._decoded = sample.image, image
        if self._people:
            self._people.image_size = ImageSize(*image.shape[1::-1])
        window = tuple(x for each in sample.window if (x := self._images.decode(each)) is not None)
        pixels = SampledImage(sample.time, image, earlier, sample.interval, window)
        features = {SCENE: self._extractor.scene(pixels)}
        serials = {}
        if people is not None and people.rows is not None:
            serials = dict(zip(people.ids, people.rows.tolist(), strict=True))
            for row in self._scheduler.choose(sample.time, people.ids, people.boxes[:, 3]):
                if region := around(people.boxes[row], image):
                    features[people.ids[row]] = self._extractor.person(pixels, region)
        layout = self._extractor.layout
        self._features.publish(to_features_message(features, serials, layout, sample.image.header))
