"""Files that users and datasets bring: bags, MOT, KITTI, video and CSV.

A recording yields the pipeline's inputs as they were recorded, and does no tracking.
"""
