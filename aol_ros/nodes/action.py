"""The `action` node: tracked people in, or features for a model of clips; labels out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aol_ros.action.pedestrians.classes import CLASSES
from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.action.settings import LabellerSettings
from aol_ros.action.types import ActionLabel
from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.common.errors import InputError
from aol_ros.messages.actions import to_features, write_actions
from aol_ros.messages.people import to_cues
from aol_ros.messages.sensors import to_camera_step
from aol_ros.messages.types import CAMERA_MOTION, PEOPLE
from aol_ros.msg import ActionArray, FeaturesArray
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import DETECTIONS_DEPTH, Subscriber


class ActionNode:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._classes: Sequence[str] = CLASSES
        self._actions = node.advertise(ActionArray, "actions")
        if name := node.settings[LabellerSettings].model:
            # Only a model of clips needs torch.
            from aol_ros.action.labeller import Labeller
            from aol_ros.action.model import ActionModel

            self._model = ActionModel.load(name)
            self._labeller = Labeller(self._model, node.settings[LabellerSettings])
            self._classes, self._refused = self._model.classes, FaultCounter()
            Subscriber(node, FeaturesArray, "features", self._on_features, required=True)
            node.add_diagnostics(self._diagnose_features)
        else:
            self._pedestrians = PedestrianLabeller()
            self._motion = Subscriber(
                node, CAMERA_MOTION, "camera_motion", self._on_motion, depth=30, on_demand=True
            )
            Subscriber(
                node, PEOPLE, "people", self._on_people, depth=DETECTIONS_DEPTH, required=True
            )
        node.get_logger().info(f"Looking for: {', '.join(self._classes)}")

    def _on_motion(self, message: Any) -> None:
        self._pedestrians.add_camera_step(to_camera_step(message))

    def _on_people(self, message: Any) -> None:
        self._motion.catch_up()
        needed = self._node.settings[LabellerSettings].threshold
        labels = [
            each if each.confidence >= needed else replace(each, label=None)
            for each in self._pedestrians.step(to_cues(message))
        ]
        self._publish(labels, message.header)

    def _on_features(self, message: FeaturesArray) -> None:
        try:
            features = to_features(message, self._model.layout)
        except InputError as error:
            self._refused.add(cause=f"Refusing features: {error}")
            return
        self._labeller.settings = self._node.settings[LabellerSettings]
        serials = {subject.id: subject.serial for subject in message.subjects}
        labels = self._labeller.step(stamp_ns(message) / NS_PER_S, features, serials)
        self._publish(labels, message.header)

    def _publish(self, labels: Sequence[ActionLabel], header: Any) -> None:
        self._actions.publish(write_actions(labels, self._classes, header))

    def _diagnose_features(self, health: Health) -> None:
        health.values["features refused"] = self._refused.count
        if self._refused.recent:
            health.errors.append(self._refused.cause)
