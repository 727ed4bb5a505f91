"""From images to feature vectors: crops, Inception V3 and optical flow.

It also chooses which images and people are worth that work.
"""
