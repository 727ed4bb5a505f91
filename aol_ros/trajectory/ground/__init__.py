"""The engine's second space: positions on the ground, in metres."""
