"""The camera: how it moves. Knows nothing of ROS and reads no clock."""
