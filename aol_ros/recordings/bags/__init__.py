"""Reading and writing rosbag2, without rclpy.

It includes finding the topics of a bag that belong to one camera.
"""
