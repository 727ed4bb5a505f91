"""A tilted camera on a robot that stands still, for tests of the drivers' messages."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from geometry_msgs.msg import TransformStamped
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rosbags.rosbag2 import Writer
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from aol_ros.messages.types import typestore
from aol_ros.people.people import People
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.bags.recording import BagRecording

DETECTORS = Path(__file__).parents[1] / "config" / "detectors"
TIMES = np.arange(10, 25) / 10
HEIGHT = 1.75


def stamped(seconds, frame):
    return Header(stamp=Time(nanoseconds=round(seconds * 1e9)).to_msg(), frame_id=frame)


def link(parent, child, z=0.0, angles=(0, 0, 0)):
    each = TransformStamped(header=stamped(1, parent), child_frame_id=child)
    each.transform.translation.z, turn = float(z), each.transform.rotation
    turn.x, turn.y, turn.z, turn.w = Rotation.from_euler("xyz", angles).as_quat().tolist()
    return each


@dataclass
class DepthCamera:
    body_frame: str
    optical_frame: str
    size: tuple[int, int]
    focal: float
    height: float = 1.5
    pitch: float = 0.25  # down

    def ahead_left_up(self, x, y, z):
        cos, sin, rise = np.cos(self.pitch), np.sin(self.pitch), z - self.height
        return float(x * cos - rise * sin), float(y), float(x * sin + rise * cos)

    def corners(self, x, y):
        """Top left and bottom right of an adult who stands there, even if outside the image."""
        rings = ((0.15, 0), (0.26, 0.8 * HEIGHT), (0.03, HEIGHT))
        turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        body = [(x + r * np.cos(a), y + r * np.sin(a), z) for r, z in rings for a in turns]
        ahead, left, up = np.transpose([self.ahead_left_up(*point) for point in body])
        pixels = np.divide(self.size, 2) - self.focal * np.transpose([left / ahead, up / ahead])
        return np.array([pixels.min(axis=0), pixels.max(axis=0)])

    def box(self, x, y):
        low, high = self.corners(x, y)
        return np.r_[(low + high) / 2, high - low]

    def info(self, downscale=1):
        (width, height), f = np.divide(self.size, downscale).tolist(), self.focal / downscale
        rows = np.array([[f, 0, width / 2, 0], [0, f, height / 2, 0], [0, 0, 1, 0]])
        return CameraInfo(
            header=stamped(1, self.optical_frame),
            width=int(width),
            height=int(height),
            k=rows[:, :3].ravel(),
            p=rows.ravel(),
        )

    def transforms(self):
        mount = link("base_link", self.body_frame, self.height, (0, self.pitch, 0))
        return TFMessage(transforms=[link("odom", "base_link"), mount, self.optical_link()])

    def optical_link(self):
        return link(self.body_frame, self.optical_frame, angles=(-np.pi / 2, 0, -np.pi / 2))


def record(path, topics, store=None):
    """Each topic's messages in turn. They are rclpy's, or else of the types in `store`."""
    with Writer(path, version=9) as writer:
        for order, (topic, messages) in enumerate(topics.items()):
            first = type(messages[0])
            own = getattr(first, "__msgtype__", None)
            kind = own or f"{first.__module__.split('.')[0]}/msg/{first.__name__}"
            types = store if own else typestore()
            connection = writer.add_connection(topic, kind, typestore=types)
            for number, each in enumerate(messages):
                data = store.serialize_cdr(each, kind) if own else serialize_message(each)
                writer.write(connection, 1000 * order + number, data)
    return path


def pipeline_of(detector, **changes):
    """With the settings of a shipped params file."""
    text = (DETECTORS / f"{detector}.yaml").read_text()
    values = yaml.safe_load(text)["/**"]["ros__parameters"] | changes
    pipeline = Pipeline({}, DetectorSettings.pop_from(values), GroundSettings.pop_from(values))
    assert not values
    return pipeline


def answers(pipeline, bag):
    """The last of each message."""
    everyone = pipeline.run(BagRecording(bag, metres=True), People)
    return list({people.number: people for people in everyone}.values())
