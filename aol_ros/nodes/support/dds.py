"""Which Fast DDS profile applies, and keeping DDS traffic on this machine."""

import os
from importlib.metadata import version
from pathlib import Path

from ament_index_python import get_package_share_directory

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def profile_variable() -> str:
    """Fast DDS 3 renamed it, and came with Kilted and its rclpy 9."""
    return PROFILE_VARIABLES[int(version("rclpy").split(".")[0]) >= 9]


def keep_dds_local() -> None:
    """For this process and its children. The range alone would still listen on every interface."""
    profile = Path(get_package_share_directory("aol_ros"), "config", "loopback.xml")
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *PROFILE_VARIABLES):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ[profile_variable()] = str(profile)
    if os.environ.get("ROS_DISTRO") == "humble":  # which has no discovery range
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
