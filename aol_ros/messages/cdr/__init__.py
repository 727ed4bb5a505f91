"""Reads and writes the bytes of ROS messages as columns, without making an object for each part.

The code for a type is generated from its definition, so no layout is written out by hand.
"""
