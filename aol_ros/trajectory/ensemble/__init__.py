"""The experts that forecast: straight lines and a pool of networks.

This folder decides how much each expert counts, and which networks stay in the pool.
"""
