"""Text files of tracks: MOT rows, ultralytics' labels, KITTI's files and rows of positions.

Each is read whole into arrays, and played as a recording.
"""
