"""What the forecasters have learned, in a file that survives restarts, kills and full disks."""

import fcntl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from aol_ros.common.errors import InputError
from aol_ros.common.files import keep_copy, replace_durably
from aol_ros.common.tensor_files import Format, nested, within
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.learning.master import parameters_of
from aol_ros.trajectory.networks.ground import widened
from aol_ros.trajectory.state.migration import from_format_1
from aol_ros.trajectory.state.origins import Origin

FORMAT = Format("aol_ros.state", 2, "a state file of the predictor")


@dataclass(frozen=True)
class State:
    """A copy, which another thread may write while learning goes on."""

    origins: dict[str, Origin]
    upgrades: dict[str, int]
    tensors: dict[str, Tensor]
    version: int = FORMAT.version

    @classmethod
    def of(cls, forecasters: Mapping[str, Forecaster]) -> "State":
        tensors = nested({space: each.learned() for space, each in forecasters.items()})
        return cls(
            {space: _origin(space, each) for space, each in forecasters.items()},
            {space: each.ensemble.upgrades for space, each in forecasters.items()},
            {name: each.clone() for name, each in tensors.items()},
        )

    @classmethod
    def parse(cls, header: dict[str, Any], tensors: dict[str, Tensor]) -> "State":
        origins, upgrades = {}, {}
        for space, network in dict(header["networks"]).items():
            if header["format_version"] > 1:
                record = header["origins"][space]
                origins[space] = Origin(network, record["sha256"], record["shipped"])
                upgrades[space] = record["upgrades"]
            else:
                if network == "ground":
                    tensors = tensors | nested({space: widened(within(tensors, space))})
                origins[space] = Origin.inferred(network, within(tensors, space))
                upgrades[space] = 0
        return cls(origins, upgrades, tensors, header["format_version"])

    def header(self) -> dict[str, Any]:
        networks = {space: each.network for space, each in self.origins.items()}
        origins = {
            space: {
                "sha256": each.sha256,
                "shipped": each.shipped,
                "upgrades": self.upgrades[space],
            }
            for space, each in self.origins.items()
        }
        return {"networks": networks, "origins": origins}


class StateFile:
    """Only ever replaces a file that it has read whole or written itself.

    One that grew from other weights is copied first.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.displaced: dict[str, str] = {}  # for each space that was not restored, a message
        self.upgraded: dict[str, str] = {}  # the same for those whose shipped weights are new
        self.copy: Path | None = None
        self._known: tuple[int, ...] | None = None
        self._origins: dict[str, Origin] = {}  # of what is in the file

    def __enter__(self) -> "StateFile":
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = self.path.with_name(f".{self.path.name}.lock").open("a")
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from error
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            self._lock.close()
            raise InputError(f"{self.path}: in use; each predictor needs its own") from error
        return self

    def __exit__(self, *_: Any) -> None:
        self._lock.close()

    def restore(self, forecasters: Mapping[str, Forecaster]) -> bool:
        """False if there is no file yet."""
        if (signature := self._signature()) is None:
            return False
        with FORMAT.read(self.path) as (header, tensors):
            state = State.parse(header, tensors)
            for space, forecaster in forecasters.items():
                self._resume(state, space, forecaster)
        self._known, self._origins = signature, state.origins
        return True

    def save(self, state: State) -> None:
        if self._signature() not in (None, self._known):
            raise InputError(f"{self.path}: not saved, because something else has put a file there")
        if not all(tensor.isfinite().all() for tensor in state.tensors.values()):
            raise InputError(f"{self.path}: not saved, because some weights are not finite")
        old = self._origins if self.path.exists() else {}
        try:
            if any(old[k].is_displaced_by(new) for k, new in state.origins.items() if k in old):
                self.copy = keep_copy(self.path)
        except OSError as error:
            raise InputError(
                f"{self.path}: not saved, because the old state cannot be kept: {error.strerror}"
            ) from error
        try:
            replace_durably(self.path, FORMAT.encode(state.header(), state.tensors))
        except OSError as error:
            raise InputError(f"{self.path}: not saved: {error.strerror}") from error
        self._known, self._origins = self._signature(), state.origins

    def _resume(self, state: State, space: str, forecaster: Forecaster) -> None:
        old, new = state.origins[space], _origin(space, forecaster)
        if old.network != new.network:
            raise InputError(f"{self.path}: is for network {old.network!r}, not {new.network!r}")
        if old.is_displaced_by(new):
            self.displaced[space] = (
                f"{self.path}: {'grew' if old.sha256 else 'may have grown'} from other weights, so "
                f"{space} forecasts start from {_named(space, forecaster)[1] or 'the default ones'}"
                ". A numbered copy is kept before the file is replaced"
            )
            return
        upgrade, learned = old.is_upgraded_by(new), within(state.tensors, space)
        if state.version == 1:
            learned = from_format_1(learned, forecaster.space, parameters_of(forecaster.pretrained))
        forecaster.resume(learned, state.upgrades[space], upgrade)
        if upgrade:
            self.upgraded[space] = f"The default weights of network {new.network} are new. " + (
                "They join the pool, beside what was learned"
                if forecaster.ensemble.pool.size > 1
                else "This method has no pool for them; reset to start from them"
            )

    def _signature(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _named(space: str, forecaster: Forecaster) -> tuple[str, str]:
    """The network and the file of its weights."""
    settings = forecaster.settings
    if space == "ground":
        return settings.ground_network, settings.ground_weights
    return settings.network, settings.weights


def _origin(space: str, forecaster: Forecaster) -> Origin:
    network, weights = _named(space, forecaster)
    return Origin.of(network, forecaster.pretrained, shipped=not weights)
