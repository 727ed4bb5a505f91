"""Stamps and the stream's clock, sizes, settings, notices, errors and files.

What belongs here is needed by several folders and knows nothing of people or forecasts.
"""
