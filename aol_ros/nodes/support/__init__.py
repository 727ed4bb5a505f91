"""What the nodes are built from: lifecycle, inputs, diagnostics, parameters and workers.

This is where the wall clock and threads are used.
"""
