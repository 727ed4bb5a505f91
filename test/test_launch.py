import ast
import os
import runpy
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
import rclpy
import yaml
from ament_index_python import get_package_prefix, get_package_share_directory
from aol_ros.msg import PredictionArray
from helpers import aol
from rcl_interfaces.srv import ListParameters
from sensor_msgs.msg import Image

ROOT = Path(__file__).parents[1]
SHARE = Path(get_package_share_directory("aol_ros"))
PROGRAMS = Path(get_package_prefix("aol_ros"), "lib", "aol_ros")


def launch_constant(name):
    """Read without importing the launch file, which needs launch_ros."""
    statements = ast.parse((SHARE / "launch" / "aol.launch.py").read_text()).body
    (value,) = (
        s.value for s in statements if isinstance(s, ast.Assign) and s.targets[0].id == name
    )
    return ast.literal_eval(value)


def parameters_of(probe, node):
    client = probe.node.create_client(ListParameters, f"{node}/list_parameters")
    probe.until(client.service_is_ready)
    probe.pause(0.5)
    answer = client.call_async(ListParameters.Request())
    rclpy.spin_until_future_complete(probe.node, answer, timeout_sec=60)
    return set(answer.result().result.names)


def test_the_executables_parameters_and_topics_of_the_launch_file_exist(probe, inception):
    params_file = SHARE / "config" / "params.yaml"
    documented = yaml.safe_load(params_file.read_text())
    topics = launch_constant("INPUTS") | launch_constant("OUTPUTS")
    options = ["--ros-args", "--params-file", params_file, "-r", f"__ns:={probe.namespace}"]
    options += [word for topic in topics for word in ("-r", f"{topic}:=moved/{topic}")]
    for name in launch_constant("NODES"):
        probe.run(PROGRAMS / name, *options)
    for name in launch_constant("NODES"):
        declared = {each for each in parameters_of(probe, name) if "." not in each}
        declared -= {"use_sim_time", "start_type_description_service"}
        own, shared = (
            set(documented.get(key, {}).get("ros__parameters", ()))
            for key in (f"/**/{name}", "/**")
        )
        assert own <= declared <= own | shared

    expected = {f"{probe.namespace}/moved/{topic}" for topic in topics}
    probe.until(lambda: expected <= dict(probe.node.get_topic_names_and_types()).keys())
    assert os.access(PROGRAMS / "aol", os.X_OK)
    rviz = yaml.safe_load((SHARE / "config" / "aol.rviz").read_text())
    shown = {d["Topic"]["Value"] for d in rviz["Visualization Manager"]["Displays"] if "Topic" in d}
    assert {"markers", "overlay"} <= shown <= set(launch_constant("OUTPUTS"))


@pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")), reason="needs launch_ros and ros2launch"
)
@pytest.mark.parametrize("labels", ["true", "false"])
def test_ros2_launch_plays_a_bag_into_the_nodes(probe, street, tmp_path, labels):
    aol(
        "convert", street / "tracks.csv", "--video", street / "video.mp4", "--out", tmp_path / "bag"
    )
    (tmp_path / "mine.yaml").write_text("/**/predictor: {ros__parameters: {pool_size: 1}}")
    predictions, overlays = probe.listen(PredictionArray, "ahead"), probe.listen(Image, "overlay")
    arguments = {
        "namespace": probe.namespace,
        "bag": tmp_path / "bag",
        "params_file": tmp_path / "mine.yaml",
        "image": "front/raw",
        "predictions": "ahead",
        "label_actions": labels,
    }
    words = [f"{name}:={value}" for name, value in arguments.items()]
    launch = probe.run("ros2", "launch", "--noninteractive", "aol_ros", "aol.launch.py", *words)
    probe.until(lambda: len(predictions) == 90 and len(overlays) > 80)
    assert predictions[-1].training_rounds > 10
    assert {message.member for message in predictions} == {0}
    launch.send_signal(signal.SIGINT)
    assert launch.wait(20) == 0
    assert "ERROR" not in probe.log


def test_the_params_file_and_its_page_match_the_declarations():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["GENERATED"].items():
        assert path.read_text() == text(), "run docs/generate.py"
