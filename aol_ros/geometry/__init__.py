"""The camera and the robot: lens, transforms, the ground plane and the camera's motion.

Nothing here keeps any state about a person.
"""
