"""The `action` node: features in, early labels out."""

from rclpy.node import Node

from aol_ros.action.labeller import Labeller
from aol_ros.action.model import ActionModel
from aol_ros.action.settings import LabellerSettings
from aol_ros.errors import InputError
from aol_ros.msg import ActionArray, FeaturesArray
from aol_ros.nodes.action_messages import to_actions_message, to_features
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, Input, every
from aol_ros.nodes.parameters import declare
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.detections import NS_PER_S


class Action(Node):
    def __init__(self) -> None:
        super().__init__("action")
        settings = declare(self, LabellerSettings)
        self._model = ActionModel.load(settings.model)
        self._labeller = Labeller(self._model, settings)
        self._actions = self.create_publisher(ActionArray, "actions", 10)
        self._features = Input(self, FeaturesArray, "features", self._on_features)
        every(self, SILENCE_S, self._report_problems)
        self.get_logger().info(f"Looking for: {', '.join(self._model.classes)}")

    def _on_features(self, message: FeaturesArray) -> None:
        try:
            features = to_features(message, self._model.layout)
        except InputError as error:
            self.get_logger().error(f"Refusing features: {error}", throttle_duration_sec=SILENCE_S)
            return
        verdicts = self._labeller.step(stamp_ns(message) / NS_PER_S, features)
        self._actions.publish(to_actions_message(verdicts, self._model.classes, message.header))

    def _report_problems(self) -> None:
        if self._features.silent:
            self.get_logger().warning(f"No features on {self._features}", **SELDOM)
