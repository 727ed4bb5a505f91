"""The `action` node: features in, early labels out."""

from aol_ros.action.labeller import Labeller
from aol_ros.action.model import ActionModel
from aol_ros.action.settings import LabellerSettings
from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.common.errors import InputError
from aol_ros.messages.actions import to_actions_message, to_features
from aol_ros.msg import ActionArray, FeaturesArray
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import Subscriber


class ActionNode:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._model = ActionModel.load(node.settings[LabellerSettings].model)
        self._labeller = Labeller(self._model, node.settings[LabellerSettings])
        self._refused = FaultCounter()
        self._actions = node.advertise(ActionArray, "actions")
        Subscriber(node, FeaturesArray, "features", self._on_features, required=True)
        node.add_diagnostics(self._diagnose)
        node.get_logger().info(f"Looking for: {', '.join(self._model.classes)}")

    def _on_features(self, message: FeaturesArray) -> None:
        try:
            features = to_features(message, self._model.layout)
        except InputError as error:
            self._refused.add(cause=f"Refusing features: {error}")
            return
        self._labeller.settings = self._node.settings[LabellerSettings]
        serials = {subject.id: subject.serial for subject in message.subjects}
        labels = self._labeller.step(stamp_ns(message) / NS_PER_S, features, serials)
        self._actions.publish(to_actions_message(labels, self._model.classes, message.header))

    def _diagnose(self, health: Health) -> None:
        health.values["features refused"] = self._refused.count
        if self._refused.recent:
            health.errors.append(self._refused.cause)
