"""From one camera's boxes to metres: each person's range, height and posture, and the ground.

Everything here is in the robot's axes, from the ground below the camera.
"""
