"""The formats of a bag's files: MCAP, SQLite and ROS 1's, whole or cut off.

They give each message's bytes, within the limits, and know nothing of what the bytes mean.
"""
