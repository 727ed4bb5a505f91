"""The default labels: who stands, starts, walks, runs, stops or is down, and who may cross.

They come from each tracked person's last two seconds of boxes and positions, and need no image.
"""
