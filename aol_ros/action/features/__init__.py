"""From images to feature vectors: crops, Inception V3, optical flow and X-CLIP.

It also chooses which images and people are worth that work.
"""
