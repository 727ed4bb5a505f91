"""The people, their forecasts, the costs and the robot as RViz markers.

`canvas.py` has the shapes and their ids, and the other files draw with them.
"""
