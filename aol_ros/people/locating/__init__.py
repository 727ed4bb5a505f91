"""Updates each tracked person's position, from boxes and from depth.

Everything here is in the tracking frame; see geometry/ego_motion.py.
"""
