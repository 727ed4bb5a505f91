"""The features node on a second computer, which is a second network namespace here."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from time import monotonic, sleep

import pytest

ISOLATED = ("unshare", "--net", "--map-root-user")


def can_isolate():
    if not (shutil.which("ip") and shutil.which("unshare")):
        return False
    return not subprocess.run([*ISOLATED, "ip", "link", "add", "type", "veth"]).returncode


@pytest.mark.long_wait
@pytest.mark.skipif(not can_isolate(), reason="needs network namespaces")
def test_labels_come_from_another_host_and_come_back_after_the_link_was_cut(inception, tmp_path):
    # Multicast discovery, as on a robot. It cannot leave the two namespaces.
    env = {k: v for k, v in os.environ.items() if "PROFILES_FILE" not in k}
    env |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    command = [*ISOLATED, sys.executable, __file__, tmp_path]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr


def as_the_robot(folder):
    import cv2
    from aol_ros.msg import ActionArray, PredictionArray
    from helpers import panning
    from ros_helpers import Probe, detections_message, header
    from sensor_msgs.msg import CompressedImage
    from vision_msgs.msg import Detection2DArray

    from aol_ros.live.processes import AOL, child
    from aol_ros.nodes.support.running import ros

    def ip(words, *host):
        subprocess.run([*host, "ip", *words.split()], check=True)

    with ExitStack() as stack:
        other = stack.enter_context(child("unshare", "--net", "sleep", "400", log=sys.stderr)).pid
        while Path(f"/proc/{other}/ns/net").samefile("/proc/self/ns/net"):
            sleep(0.01)
        there = ("nsenter", f"--net=/proc/{other}/ns/net")
        ip(f"link add wire type veth peer name wire netns {other}")
        for number, host in enumerate(((), there), start=1):
            for words in (
                f"addr add 192.0.2.{number}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                ip(words, *host)

        stack.enter_context(ros())
        probe = Probe("/robot", folder, stack)
        probe.run(*there, *AOL, "node", "features", "--ros-args", "-r", "__ns:=/robot")
        probe.start("node", "action", model="jhmdb")
        probe.start("node", "predictor")
        actions, answers = (
            probe.listen(ActionArray, "actions"),
            probe.listen(PredictionArray, "predictions"),
        )
        images = probe.node.create_publisher(CompressedImage, "image/compressed", 5)
        detections = probe.connect(Detection2DArray, "detections")
        scenes = panning(10**4, fps=5)

        def film():
            people, image, _ = next(scenes)
            data = cv2.imencode(".jpg", image)[1].tobytes()
            images.publish(CompressedImage(header=header(people.stamp_ns), data=data))
            detections.publish(detections_message(people))
            probe.pause(0.2)
            return any(action.id == "ann" for message in actions for action in message.actions)

        probe.until(film)
        ip("link set wire down")
        probe.pause(1)
        actions.clear()
        answers.clear()
        cut_at, sent = monotonic(), 0
        while monotonic() - cut_at < 22:  # DDS gives a silent host up after 20 s
            sent += 1
            assert not film()
        probe.until(lambda: len(answers) >= sent - 1)
        assert "No messages on /robot/features" in probe.log
        ip("link set wire up")
        probe.until(film)


if __name__ == "__main__":
    as_the_robot(Path(sys.argv[1]))
