"""The `predictor` node: detections in, forecasts out, while a worker retrains the master."""

from collections import Counter, deque

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from aol_ros.msg import CameraMotion, PredictionArray
from aol_ros.nodes.conversions import to_message
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, Input, detections_input, every
from aol_ros.nodes.parameters import declare
from aol_ros.nodes.settings import CameraSettings
from aol_ros.nodes.worker import Worker
from aol_ros.recordings.messages import to_camera_step, to_image_size
from aol_ros.trajectory.camera_path import STEPS_KEPT, CameraStep
from aol_ros.trajectory.detections import Detections
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.scene import Notice
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.weights import load_network


class Predictor(Node):
    def __init__(self) -> None:
        super().__init__("predictor")
        settings = declare(self, ForecasterSettings)
        self._size = declare(self, CameraSettings).size
        self._forecaster = Forecaster(load_network(settings.network, settings.weights), settings)
        self._motion: deque[CameraStep] = deque(maxlen=STEPS_KEPT)
        self._reported: Counter[Notice] = Counter()

        self._predictions = self.create_publisher(PredictionArray, "predictions", 10)
        if self._size is None:
            self._camera_info = Input(
                self, CameraInfo, "camera_info", self._on_camera_info, depth=1
            )
        Input(self, CameraMotion, "camera_motion", self._on_camera_motion, depth=30)
        self._detections = detections_input(self, self._on_detections)

        self._worker = Worker(self, "Training", self._forecaster.master.train)
        if not settings.frozen:
            self.create_timer(settings.train_period, self._worker.wake)
        every(self, SILENCE_S, self._report_problems)
        learning = "frozen" if settings.frozen else "learning"
        self.get_logger().info(f"Forecasting from {self._detections.topic}, {learning}")

    def _on_detections(self, detections: Detections, header: Header) -> None:
        forecasts = self._forecaster.step(Frame(detections, self._size, tuple(self._motion)))
        self._motion.clear()
        self._predictions.publish(to_message(forecasts, header))

    def _on_camera_motion(self, message: CameraMotion) -> None:
        self._motion.append(to_camera_step(message))

    def _on_camera_info(self, message: CameraInfo) -> None:
        self._size = to_image_size(message) or self._size

    def _report_problems(self) -> None:
        log = self.get_logger()
        if self._detections.silent:
            log.warning(f"No vision_msgs/Detection2DArray on {self._detections}", **SELDOM)
            return
        if self._size is None:
            log.warning(
                f"Guessing the image's size from the boxes: none came on {self._camera_info},"
                " and image_width and image_height are not set",
                **SELDOM,
            )
        if self.get_clock().now().nanoseconds == 0:
            log.warning("Not learning: use_sim_time is set, but there is no /clock", **SELDOM)
        notices = self._forecaster.scene.notices
        for notice, count in (notices - self._reported).items():
            log.warning(notice.describe(count))
        self._reported = notices.copy()
