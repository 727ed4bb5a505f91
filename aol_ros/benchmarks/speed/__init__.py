"""Timings for `aol benchmark speed`, of the core and of real nodes.

Each is measured beside a baseline that does the same work in the obvious way.
"""
