"""Networks on disk: safetensors, with the format's version and the network's settings inside."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from aol_ros.errors import InputError
from aol_ros.trajectory.network import MotionNetwork

SHIPPED = Path(__file__).with_name("pretrained.safetensors")
KEY = "aol_ros.trajectory"
FORMAT_VERSION = 1


def save_network(network: MotionNetwork, path: Path) -> None:
    # One key, because safetensors writes several in random order.
    header = {"format_version": FORMAT_VERSION, "network": "motion", "width": network.width}
    save_file(network.state_dict(), path, metadata={KEY: json.dumps(header)})


def load_network(name: str | Path = "") -> MotionNetwork:
    """The network in that file, or the shipped one if the name is empty."""
    path = Path(name or SHIPPED).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such weights file")
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: saved by a newer aol_ros; upgrade to read it")
        network = MotionNetwork(header["width"])
        network.load_state_dict(weights)
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: damaged, or not weights from `aol train trajectory`") from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path}: some weights are not finite")
    return network
