"""A node that plays the rest of the robot, towards real nodes in other processes."""

from time import monotonic

import rclpy
from aol_ros.msg import PredictionArray
from diagnostic_msgs.msg import DiagnosticArray
from forks import child
from helpers import SIZE, swaying
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from rclpy.time import Time
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from aol_ros.live.processes import AOL
from aol_ros.messages.detections import decoder_of
from aol_ros.messages.types import DETECTIONS, typestore

KNOWN_SIZE = {"image_width": SIZE.width, "image_height": SIZE.height}


def header(stamp_ns):
    return Header(stamp=Time(nanoseconds=stamp_ns).to_msg(), frame_id="camera")


def detections_message(detections):
    message = Detection2DArray(header=header(detections.stamp_ns))
    for name, box, score in zip(detections.ids, detections.boxes, detections.scores, strict=True):
        found = Detection2D(id=name, results=[ObjectHypothesisWithPose()])
        found.results[0].hypothesis.score = float(score)
        bbox = found.bbox
        bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y = box.tolist()
        message.detections.append(found)
    return message


def boxes_of(message):
    """As a node reads them."""
    return decoder_of(typestore(), DETECTIONS)(serialize_message(message)).boxes()


def trained_past(rounds):
    return lambda answers: answers[-1].training_rounds > rounds


class Probe:
    def __init__(self, namespace, folder, stack):
        self.namespace = namespace
        self.node = Node("probe", namespace=namespace)
        self.log_path = folder / "nodes.log"
        self._stack = stack
        self.log_file = stack.enter_context(self.log_path.open("a"))
        stack.callback(self.node.destroy_node)

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self, *command, remap=(), params_file=None, fresh=False, **parameters):
        options = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        options += ["--params-file", params_file] if params_file else []
        remap = [
            *remap,
            *(f"/{name}:={self.namespace}/{name}" for name in ("tf", "tf_static", "diagnostics")),
        ]
        options += [word for rule in remap for word in ("-r", rule)]
        options += [
            word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")
        ]
        return self.run(*AOL, *command, *options, fresh=fresh)

    def run(self, *command, fresh=False):
        return self._stack.enter_context(child(*map(str, command), log=self.log_file, fresh=fresh))

    def listen(self, kind, topic, qos=1000):
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def connect(self, kind, topic, qos=100):
        """A publisher that a node already listens to."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        self.pause(0.5)  # discovery completes separately on each side
        return publisher

    def until(self, condition, seconds=60):
        deadline = monotonic() + seconds
        while not condition():
            assert monotonic() < deadline, f"timed out; the nodes said:\n{self.log}"
            rclpy.spin_once(self.node, timeout_sec=0.01)

    def pause(self, seconds):
        deadline = monotonic() + seconds
        self.until(lambda: monotonic() > deadline, seconds + 60)

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.pause(0.3)  # for the way back
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def set(self, node, **values):
        """The result for each parameter."""
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results

    def watch(self, node):
        """A function that gives the node's next diagnostics: level, message and values."""
        received = self.listen(DiagnosticArray, "diagnostics")

        def statuses():
            return [s for each in received for s in each.status if s.name.endswith(f"/{node}")]

        def report():
            self.pause(0.1)
            received.clear()
            self.until(statuses)
            (status, *_) = statuses()
            return status.level, status.message, {each.key: each.value for each in status.values}

        return report


class Exchange:
    """A predictor, and its answers one by one."""

    def __init__(self, probe, qos=100, **parameters):
        self.probe = probe
        self.answers = probe.listen(PredictionArray, "predictions")
        self.process = probe.start("node", "predictor", **parameters)
        self.publisher = probe.connect(Detection2DArray, "detections", qos)

    def ask(self, detections):
        return self.send(detections_message(detections))

    def teach(self, start, frames=40, fps=10, enough=lambda answers: True):
        """The answers to at least so many frames of people, and to more until there are enough."""
        answers = []

        def is_taught():
            asked_at = monotonic()
            answers.append(self.ask(swaying(start + len(answers) / fps)))
            # A node that is busy most of the time does not train.
            self.probe.pause(max(0.02, monotonic() - asked_at))
            return len(answers) >= frames and enough(answers)

        self.probe.until(is_taught, seconds=180)
        return answers

    def send(self, message):
        before = len(self.answers)
        self.publisher.publish(message)
        self.probe.until(lambda: len(self.answers) > before)
        assert self.answers[-1].header == message.header
        return self.answers[-1]
