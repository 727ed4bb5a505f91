"""What a wheel carries for ROS from PyPI: built messages, and the parts in standalone/.

They lie in a folder of their own and are put in reach only beside that ROS, which the `standalone`
extra installs. So they never shadow the packages of a real one.
"""

import ctypes
import os
import sys
from pathlib import Path

BUNDLE = Path(__file__).parents[1] / "bundled"


def activate() -> None:
    if not BUNDLE.is_dir() or not any(BUNDLE.parents[1].glob("ros_rclpy-*.dist-info")):
        return
    sys.path.append(str(BUNDLE / "python"))
    prefixes = [str(BUNDLE), sys.prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(":")]
    os.environ["AMENT_PREFIX_PATH"] = ":".join(filter(None, dict.fromkeys(prefixes)))
    # ROS opens these by their bare names, which it finds once they are loaded.
    for library in sorted((BUNDLE / "lib").glob("*.so")):
        ctypes.CDLL(str(library))
    # Camera images stay on this machine unless the user has chosen a discovery range.
    if "ROS_AUTOMATIC_DISCOVERY_RANGE" not in os.environ:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        profile = BUNDLE / "share" / "aol_ros" / "config" / "loopback.xml"
        os.environ.setdefault("FASTDDS_DEFAULT_PROFILES_FILE", str(profile))
