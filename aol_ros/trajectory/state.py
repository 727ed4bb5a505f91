"""What the forecasters have learned, in a file that survives restarts, kills and full disks."""

import fcntl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from aol_ros.common.errors import InputError
from aol_ros.common.files import replace_durably
from aol_ros.common.tensor_files import Format, nested, within
from aol_ros.trajectory.forecaster import Forecaster

FORMAT = Format("aol_ros.state", 1, "a state file of the predictor")


@dataclass(frozen=True)
class State:
    """A copy, which another thread may write while learning goes on."""

    networks: dict[str, str]
    tensors: dict[str, Tensor]

    @classmethod
    def of(cls, forecasters: Mapping[str, Forecaster]) -> "State":
        tensors = nested({space: each.learned() for space, each in forecasters.items()})
        return cls(_networks(forecasters), {name: each.clone() for name, each in tensors.items()})


class StateFile:
    """Only ever replaces a file that it has read whole or written itself."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._known: tuple[int, ...] | None = None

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
            for space, network in _networks(forecasters).items():
                if (stored := header["networks"][space]) != network:
                    raise InputError(f"{self.path}: is for network {stored!r}, not {network!r}")
                forecasters[space].resume(within(tensors, space))
        self._known = signature
        return True

    def save(self, state: State) -> None:
        if self._signature() not in (None, self._known):
            raise InputError(f"{self.path}: not saved, because something else has put a file there")
        if not all(tensor.isfinite().all() for tensor in state.tensors.values()):
            raise InputError(f"{self.path}: not saved, because some weights are not finite")
        try:
            replace_durably(self.path, FORMAT.encode({"networks": state.networks}, state.tensors))
        except OSError as error:
            raise InputError(f"{self.path}: not saved: {error.strerror}") from error
        self._known = self._signature()

    def _signature(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _networks(forecasters: Mapping[str, Forecaster]) -> dict[str, str]:
    return {
        space: each.settings.ground_network if space == "ground" else each.settings.network
        for space, each in forecasters.items()
    }
