"""Simulated streets and crowds, their rendering, and noisy copies of real recordings.

It feeds pretraining and the demo.
"""
