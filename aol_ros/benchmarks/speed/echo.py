"""The least that an rclpy node can do with detections: `python -m` runs it, to time others by."""

import sys
from contextlib import suppress

import rclpy
from rclpy.node import Node
from vision_msgs.msg import Detection2DArray

from aol_ros.msg import PredictionArray
from aol_ros.nodes.support.running import ros

if __name__ == "__main__":
    with ros(sys.argv[1:]), suppress(KeyboardInterrupt):
        node = Node("predictor")
        answers = node.create_publisher(PredictionArray, "predictions", 10)
        node.create_subscription(
            Detection2DArray,
            "detections",
            lambda message: answers.publish(PredictionArray(header=message.header)),
            10,
        )
        rclpy.spin(node)
