"""Starts nodes in processes of their own, and plays a recording into them.

It serves `aol demo`, `aol play` and the live benchmarks.
"""
