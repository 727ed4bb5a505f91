"""A robot crosses a crowd in closed loop, to measure what the forecasts are worth to a planner.

Points and velocities on the ground are complex numbers, x + iy.
"""
