"""The forecasting networks, their shipped weights, and loading them by name.

Each maps windows (n, history, channels) to offsets (n, horizon, dims).
"""
