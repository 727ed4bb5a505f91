"""The error that users can mend themselves."""


class InputError(Exception):
    """A file or setting cannot be used. The message is one line that names it and the cause."""
