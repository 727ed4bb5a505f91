"""Chooses a forecasting network by name, and keeps its weights on disk."""

from pathlib import Path
from pkgutil import resolve_name

import torch
from torch import nn

from aol_ros.common.errors import InputError
from aol_ros.common.tensor_files import Format
from aol_ros.trajectory.futures import EXTRA
from aol_ros.trajectory.ground.space import GROUND, GROUND_WITH_PLACE, GroundSpace
from aol_ros.trajectory.image_space import IMAGE, IMAGE_WITH_POSE
from aol_ros.trajectory.networks.fpl import FplNetwork
from aol_ros.trajectory.networks.ground import MODES, GroundNetwork, widened
from aol_ros.trajectory.networks.lstm import LstmNetwork
from aol_ros.trajectory.networks.motion import MotionNetwork
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space

BUILT_IN = {
    "motion": MotionNetwork,
    "lstm": LstmNetwork,
    "fpl": FplNetwork,
    "ground": GroundNetwork,
}
SHIPPED = Path(__file__).parent
FORMAT = Format("aol_ros.trajectory", 2, "weights from `aol train trajectory`")


def space_of(network: nn.Module) -> Space:
    if getattr(network, "on_ground", False):
        return GROUND_WITH_PLACE if getattr(network, "reads_place", False) else GROUND
    return IMAGE_WITH_POSE if getattr(network, "reads_pose", False) else IMAGE


@torch.no_grad()
def output_shape(network: nn.Module) -> tuple[int, ...]:
    """Of one person's forecast."""
    space = space_of(network)
    count, *shape = network(torch.ones(2, len(space.past), space.channels)).shape
    return tuple(shape) if count == 2 else (count, *shape, 0)


def build_network(name: str) -> nn.Module:
    """An untrained one: built in, or the user's own by `module:Class`."""
    if name not in BUILT_IN and not set(name) & set(":."):
        raise InputError(f"network must be {', '.join(BUILT_IN)} or module:Class, not {name!r}")
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            network = (BUILT_IN.get(name) or resolve_name(name))().eval()
            space, shape = space_of(network), output_shape(network)
    except Exception as error:  # anything that a user's code may raise
        raise InputError(f"network {name}: {type(error).__name__}: {error}") from error
    if not any(weights.requires_grad for weights in network.parameters()):
        raise InputError(f"network {name}: has no parameters to train")
    plain, most_modes = (len(space.ahead), space.dims), MODES * isinstance(space, GroundSpace)
    if shape not in [plain, *((1 + k, plain[0], plain[1] + EXTRA) for k in range(1 + most_modes))]:
        raise InputError(f"network {name}: maps 2 windows to {(2, *shape)}, not {(2, *plain)}")
    return network


def save_network(network: nn.Module, name: str, path: Path) -> None:
    FORMAT.write(path, {"network": name}, network.state_dict())


def load_network(name: str = "motion", weights: str | Path = "") -> nn.Module:
    """With no file, a built-in network has its shipped weights, and a user's has its own."""
    network = build_network(name)
    if weights or name in BUILT_IN:
        path = Path(weights or SHIPPED / f"{name}.safetensors").expanduser()
        with FORMAT.read(path) as (header, tensors):
            # The file's own word is never imported: that would run whatever it names.
            if header["network"] != name:
                raise InputError(f"{path}: is for network {header['network']!r}, not {name!r}")
            if (
                header["format_version"] == 1
                and isinstance(network, MotionNetwork | GroundNetwork)
                and name in BUILT_IN
            ):
                network.futures = None  # such weights have one output
                tensors = widened(tensors) if name == "ground" else tensors
            network.load_state_dict(tensors)
    return network


def configured_network(settings: ForecasterSettings, on_ground: bool) -> nn.Module:
    prefix = "ground_" * on_ground
    name = getattr(settings, f"{prefix}network")
    network = load_network(name, getattr(settings, f"{prefix}weights"))
    if isinstance(space_of(network), GroundSpace) != on_ground:
        raise InputError(
            f"{prefix}network: {name} forecasts in {'pixels' if on_ground else 'metres'}"
        )
    return network
