"""Models on disk: safetensors, with a versioned description inside. Nothing is unpickled."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from aol_ros.common.errors import InputError

if TYPE_CHECKING:  # the pedestrian labels read their weights without loading torch
    from torch import Tensor


@dataclass(frozen=True)
class Format:
    key: str
    version: int
    contents: str  # for messages, such as "weights from `aol train trajectory`"

    def write(self, path: Path, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        path.write_bytes(self.encode(header, tensors))

    def encode(self, header: dict[str, Any], tensors: dict[str, Tensor]) -> bytes:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        header = {"format_version": self.version, "sha256": digest(tensors), **header}
        # One key, because safetensors writes several in random order.
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        return save(arrays, {self.key: json.dumps(header)})

    @contextmanager
    def read(
        self, path: Path, framework: str = "pt"
    ) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """The header and the tensors, which are torch's, or numpy's if `framework` is "np".

        What the block fails to make of them is the file's fault.
        """
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        try:
            with safe_open(path, framework=framework) as file:
                header = json.loads((file.metadata() or {})[self.key])
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            if header["format_version"] > self.version:
                raise InputError(f"{path}: saved by a newer aol_ros; upgrade to read it")
            if "sha256" in header and header["sha256"] != digest(tensors):
                raise ValueError("a bit has flipped")
            if not all(np.isfinite(np.asarray(tensor)).all() for tensor in tensors.values()):
                raise InputError(f"{path}: some weights are not finite")
            yield header, tensors
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error}") from error
        except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: damaged, or not {self.contents}") from error


def nested(parts: Mapping[str, Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{part}/{name}": each for part, some in parts.items() for name, each in some.items()}


def within(tensors: Mapping[str, Tensor], part: str) -> dict[str, Tensor]:
    prefix = f"{part}/"
    return {k.removeprefix(prefix): each for k, each in tensors.items() if k.startswith(prefix)}


def digest(tensors: dict[str, Tensor]) -> str:
    hashed = sha256()
    for name in sorted(tensors):
        hashed.update(np.asarray(tensors[name]).tobytes())
    return hashed.hexdigest()
