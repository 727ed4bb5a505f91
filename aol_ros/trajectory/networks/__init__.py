"""Forecasting networks. Each maps windows (n, history, channels) to box offsets (n, horizon, 4)."""
