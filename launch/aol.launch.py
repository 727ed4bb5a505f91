"""Starts the nodes, and on request a bag and RViz."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

from aol_ros.nodes.support.dds import PROFILE_VARIABLES, profile_variable

NODES = ("predictor", "camera_motion", "features", "action", "visualizer")
SWITCHES = {"features": "label_actions", "action": "label_actions"}
INPUTS = {
    "detections": "vision_msgs/Detection2DArray, or another detector's message",
    "image": "sensor_msgs/Image; <image>/compressed is read when that is all there is",
    "camera_info": "sensor_msgs/CameraInfo, for the image's size and for metres",
    "detections_3d": "vision_msgs/Detection3DArray, or yolo_ros's or a ZED's, if there is depth",
}
OUTPUTS = {
    "people": "aol_ros/PersonArray",
    "predictions": "aol_ros/PredictionArray",
    "ground_predictions": "aol_ros/GroundPredictionArray",
    "forecast_cloud": "sensor_msgs/PointCloud2, for Nav2's collision monitor",
    "forecast_grid": "nav_msgs/OccupancyGrid, for a Nav2 costmap",
    "markers": "visualization_msgs/MarkerArray",
    "camera_motion": "aol_ros/CameraMotion",
    "features": "aol_ros/FeaturesArray",
    "actions": "aol_ros/ActionArray",
    "overlay": "sensor_msgs/Image with the forecasts drawn on it",
}
TF = ("tf", "tf_static")
CONFIG = Path(get_package_share_directory("aol_ros"), "config")


def generate_launch_description() -> LaunchDescription:
    arguments = {
        "namespace": ("", "Namespace of every node, and of topics given as relative names"),
        "params_file": (str(CONFIG / "params.yaml"), "Parameters of the nodes"),
        "bag": ("", "A rosbag2 to play once the nodes are listening"),
        "use_sim_time": ("auto", "Follow /clock: true, false, or auto for when `bag` is given"),
        "label_actions": ("true", "Start the action node, and features for a model of clips"),
        "rviz": ("false", "Show the markers and the overlay in RViz"),
        **{name: (f"/{name}", "Nav2's namespaced robots use the relative name") for name in TF},
        **{name: (name, f"Topic of {text}") for name, text in (INPUTS | OUTPUTS).items()},
    }
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    # launch_ros would only warn, and start the nodes with their defaults.
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    sim_time = bool(given["bag"])
    if given["use_sim_time"] != "auto":
        sim_time = IfCondition(given["use_sim_time"]).evaluate(context)

    common = {"namespace": given["namespace"] or None, "output": "screen"}
    common["additional_env"] = dds_profile()
    remappings = [(name, given[name]) for name in INPUTS | OUTPUTS]
    shared = [(f"/{name}", given[name]) for name in TF]
    remappings += shared
    nodes = [
        Node(
            package="aol_ros",
            executable=name,
            parameters=[params_file, {"use_sim_time": sim_time}],
            remappings=remappings,
            condition=IfCondition(given[SWITCHES[name]]) if name in SWITCHES else None,
            **common,
        )
        for name in NODES
    ]
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(CONFIG / "aol.rviz")],
        parameters=[{"use_sim_time": sim_time}],
        remappings=remappings,
        condition=IfCondition(given["rviz"]),
        **common,
    )
    if given["bag"]:
        # `aol convert` records under the plain names; send those wherever the nodes now listen.
        routes = [(f"/{name}", given[name]) for name in INPUTS] + shared
        routes.append(("/image/compressed", f"{given['image']}/compressed"))
        play = ["play", str(Path(given["bag"]).expanduser()), "--wait", "30"]
        play += ["--wait-for", "predictor"]
        if IfCondition(given["label_actions"]).evaluate(context):
            play.append("action")  # and through it `features`, if its model needs that
        nodes.append(
            Node(package="aol_ros", executable="aol", arguments=play, remappings=routes, **common)
        )
    return [*nodes, rviz]


def dds_profile() -> dict[str, str]:
    """Room for images in Fast DDS's shared memory, unless the user has set up its transports."""
    if any(map(os.environ.get, (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))):
        return {}
    # A profile's transports would reach past that variable's limit.
    name = "loopback.xml" if os.environ.get("ROS_LOCALHOST_ONLY") == "1" else "images.xml"
    return {profile_variable(): str(CONFIG / name)}
