"""The RBF feature mapping RNN, its classifier and its ablations.

The default action model uses none of this.
"""
