"""The five ROS 2 nodes, one file each, and their parameters.

A node only moves messages in and out of the core; what nodes share is in support/.
"""
