"""Offline runs of the forecaster, and their scores. No rclpy."""
