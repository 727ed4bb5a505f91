"""Adaptive Online Learning: from tracked people to forecasts, in pixels or in metres.

Start at forecaster.py, which runs the same loop in both spaces.
"""
