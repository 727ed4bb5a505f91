"""What `aol evaluate` shows a user: scores, the comparison of methods, the verdict and the report.

The protocols of public datasets belong in benchmarks/.
"""
