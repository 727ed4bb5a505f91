"""The `aol` command, with one file for each subcommand.

A subcommand is imported only when it is named, and what several share is in support/.
"""
