"""Forecasts as a planner's inputs: a point cloud and a cost grid.

These are plain arrays, which messages/ turns into ROS messages.
"""
