import fcntl
import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path

# Humble always checks a message's fields when they are set. Later releases do so only if this is
# set before the message is imported. The nodes that tests start inherit it.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

import pytest
import torch
from helpers import aol, write_gesture, write_mot, write_video
from ros_helpers import Probe

from aol_ros.action.features.weights import find_weights
from aol_ros.action.settings import ExtractorSettings
from aol_ros.common.errors import InputError
from aol_ros.nodes.support.dds import keep_dds_local
from aol_ros.nodes.support.running import ros
from aol_ros.trajectory.networks.loading import load_network

torch.set_num_threads(1)
# As `aol` sets them, which would be too late in a fork.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
keep_dds_local()
os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 60)  # apart from a robot on this machine
namespaces = (f"/test_{os.getpid()}_{number}" for number in count())


def pytest_collection_modifyitems(items):
    """Long waits go first, to pass beside other work, and what needs the cores to itself last."""
    items.sort(key=lambda item: not item.get_closest_marker("long_wait"))
    items.sort(key=lambda item: bool(item.get_closest_marker("real_time")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """A real-time test waits for the other workers' tests to end, and then has the cores."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("real_time") else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope="session")
def network():
    return load_network()


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """A folder with tracks.csv and video.mp4: 6 s at 15 Hz and 320x240."""
    folder = tmp_path_factory.mktemp("street")
    write_mot(folder / "tracks.csv", frames=90)
    write_video(folder / "video.mp4", frames=90)
    return folder


@pytest.fixture(scope="session")
def inception():
    try:
        return find_weights(ExtractorSettings().inception)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def xclip(tmp_path_factory):
    """A folder with a tiny X-CLIP of random weights, for the real one takes 786 MB."""
    from transformers import XCLIPConfig, XCLIPModel

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    frames = {"image_size": 64, **sizes, **{f"mit_{name}": n for name, n in sizes.items()}}
    text, vision = (each | {"num_hidden_layers": 2} for each in (sizes, frames))
    torch.manual_seed(0)
    model = XCLIPModel(XCLIPConfig(text_config=text, vision_config=vision, projection_dim=32))
    model.save_pretrained(folder := tmp_path_factory.mktemp("xclip"))
    return folder


@pytest.fixture(scope="session")
def gestures(inception, tmp_path_factory):
    """A folder with clips/, the model trained on them and its report, and two new clips."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "gestures"
    with folder.with_suffix(".lock").open("w") as lock:  # the first worker makes it for all
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "report").exists():
            train_on_gestures(folder)
    return folder


def train_on_gestures(folder):
    for seed, kind in enumerate(["up", "down", "Background"] * 4):
        write_gesture(folder / "clips" / kind / f"{seed}.MP4", kind, seed)
    for litter in (".DS_Store", "._0.MP4", "notes.txt"):
        (folder / "clips" / "up" / litter).write_text("not a video")
    for kind in ("up", "down"):
        write_gesture(folder / f"{kind}.mp4", kind, seed=len(kind) + 100)
    report = aol("train", "action", "clips", "--out", "model", "--cache", "cache", cwd=folder)
    (folder / "report").write_text(report.stdout)


@pytest.fixture(scope="session")
def ros_context():
    with ros():
        yield


@pytest.fixture
def probe(ros_context, tmp_path):
    with ExitStack() as stack:
        yield Probe(next(namespaces), tmp_path, stack)
