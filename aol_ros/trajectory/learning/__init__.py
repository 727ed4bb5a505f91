"""From observed outcomes to new weights: samples, losses, the master and pretraining.

None of it runs before a forecast is published.
"""
