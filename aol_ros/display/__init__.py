"""Drawing people and their forecasts on images, and each person's colour.

It needs no ROS, so it serves the visualizer and offline video alike.
"""
