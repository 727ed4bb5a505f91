"""The `features` node: Inception features of the latest image, and of the people in it."""

from collections import deque

import numpy as np
from rclpy.node import Node

from aol_ros.action.crops import around
from aol_ros.action.extractor import Extractor
from aol_ros.action.features import SCENE
from aol_ros.action.sampling import PERIOD_S, Rota, Sample, Sampler
from aol_ros.action.settings import BudgetSettings, ExtractorSettings
from aol_ros.msg import FeaturesArray
from aol_ros.nodes.action_messages import to_features_message
from aol_ros.nodes.camera import Camera, Picture
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, detections_input, every
from aol_ros.nodes.parameters import declare
from aol_ros.nodes.settings import ImageSettings
from aol_ros.nodes.worker import Worker
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.detections import NS_PER_S, Detections

DETECTOR_DELAY_S = 0.5  # the longest that an image waits for its boxes
NICENESS = 5  # forecasts are more urgent than labels


class Features(Node):
    def __init__(self) -> None:
        super().__init__("features")
        budget = declare(self, BudgetSettings)
        self._extractor = Extractor(declare(self, ExtractorSettings))
        self._sampler: Sampler[Picture] = Sampler()
        self._rota = Rota(budget)
        self._waiting: deque[Sample[Picture]] = deque(maxlen=round(2 * DETECTOR_DELAY_S / PERIOD_S))
        self._boxes: deque[Detections] = deque(maxlen=60)
        # A newer job replaces one that the worker has not begun.
        self._jobs: deque[tuple[Sample[Picture], Detections | None]] = deque(maxlen=1)

        self._features = self.create_publisher(FeaturesArray, "features", 10)
        self._worker = Worker(self, "Extracting features", self._extract, NICENESS)
        if budget.max_people:
            detections_input(self, self._on_detections)
        self._camera = Camera(self, self._on_image, declare(self, ImageSettings).compressed)
        every(self, SILENCE_S, self._report_problems)
        extractor = self._extractor
        self.get_logger().info(f"Extracting {extractor.layout.extractor} on {extractor.device}")

    def _on_image(self, image: Picture) -> None:
        if sample := self._sampler.offer(stamp_ns(image) / NS_PER_S, image):
            if sample.earlier is None:
                self._waiting.clear()
            self._waiting.append(sample)
            self._dispatch()

    def _on_detections(self, people: Detections, _header: object) -> None:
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
        if not self._features.get_subscription_count():
            return
        if (image := self._camera.decode(sample.image)) is None:
            return
        earlier = sample.earlier and self._camera.decode(sample.earlier)
        pixels = Sample(sample.time, image, earlier, sample.interval)
        features = {SCENE: self._extractor.scene(pixels)}
        if people is not None:
            people = people.select(people.well_formed() & people.identified())
            for row in self._rota.choose(sample.time, people.ids, people.boxes[:, 3]):
                if region := around(people.boxes[row], image):
                    features[people.ids[row]] = self._extractor.person(pixels, region)
        layout = self._extractor.layout
        self._features.publish(to_features_message(features, layout, sample.image.header))

    def _report_problems(self) -> None:
        if self._camera.silent:
            self.get_logger().warning(f"No images on {self._camera}", **SELDOM)
