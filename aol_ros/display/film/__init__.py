"""The frames of `aol render`: what was known at each stamp, on its image and from above.

Only a whole recording is drawn this way, so no node imports it.
"""
