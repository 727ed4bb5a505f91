"""ROS messages to and from the core's types.

The readers (detections, sensors, images, types) need no rclpy, so they also serve bags.
"""
