"""What the forecasters have learned, kept across restarts and upgrades.

file.py reads and writes it, origins.py tells which weights it grew from, and migration.py opens
earlier formats.
"""
