"""What only `aol benchmark` and `aol soak` need: protocols, scorers and test streams.

No node and no other command imports it.
"""
