"""Early action labels: the labeller, its models and their training.

features/ describes images and paper/ holds the paper's networks; both build on types.py.
"""
