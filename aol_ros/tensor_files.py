"""Models on disk: safetensors, with a versioned description inside. Nothing is unpickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from aol_ros.errors import InputError


@dataclass(frozen=True)
class Format:
    key: str
    version: int
    contents: str  # for messages, such as "weights from `aol train trajectory`"

    def write(self, path: Path, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        # One key, because safetensors writes several in random order.
        metadata = {self.key: json.dumps({"format_version": self.version, **header})}
        path.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))

    @contextmanager
    def read(self, path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
        """The header and the tensors. What the block fails to make of them is the file's fault."""
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        try:
            with safe_open(path, framework="pt") as file:
                header = json.loads((file.metadata() or {})[self.key])
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            if header["format_version"] > self.version:
                raise InputError(f"{path}: saved by a newer aol_ros; upgrade to read it")
            if not all(tensor.isfinite().all() for tensor in tensors.values()):
                raise InputError(f"{path}: some weights are not finite")
            yield header, tensors
        except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: damaged, or not {self.contents}") from error
