"""What several commands share: options, opening their input, progress bars and tables.

Nothing here is a command.
"""
