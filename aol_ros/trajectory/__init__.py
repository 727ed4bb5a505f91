"""Adaptive Online Learning of box trajectories. Knows nothing of ROS and reads no clock."""
