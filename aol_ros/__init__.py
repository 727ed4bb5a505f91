"""Pedestrian forecasts for ROS 2 that keep learning on the job."""

from pkgutil import extend_path

from aol_ros.common.bundle import activate

activate()

# The generated `aol_ros.msg` lives in the install tree, which the source folder would hide.
__path__ = extend_path(__path__, __name__)
