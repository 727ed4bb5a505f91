"""Tuning a forecasting network on a user's recordings, and judging it on a part that is held out.

`tuner.py` has the steps in order. `aol train trajectory INPUT` and its benchmark both run it.
"""
