"""What the forecaster needs to work on positions in metres.

The counterparts for pixels are windows.py and image_space.py, one folder up.
"""
