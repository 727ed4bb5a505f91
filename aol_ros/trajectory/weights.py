"""Forecasting networks on disk."""

from pathlib import Path

from aol_ros.tensor_files import Format
from aol_ros.trajectory.network import MotionNetwork

SHIPPED = Path(__file__).with_name("pretrained.safetensors")
FORMAT = Format("aol_ros.trajectory", 1, "weights from `aol train trajectory`")


def save_network(network: MotionNetwork, path: Path) -> None:
    FORMAT.write(path, {"network": "motion", "width": network.width}, network.state_dict())


def load_network(name: str | Path = "") -> MotionNetwork:
    """The network in that file, or the shipped one if the name is empty."""
    with FORMAT.read(Path(name or SHIPPED).expanduser()) as (header, weights):
        network = MotionNetwork(header["width"])
        network.load_state_dict(weights)
    return network
