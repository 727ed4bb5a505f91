"""Finds a network's weights: in a folder, in Hugging Face's cache, or by downloading them once."""

import os
from pathlib import Path

from aol_ros.common.errors import InputError


def find_weights(source: str, setting: str = "inception", file: str = "model.safetensors") -> Path:
    """`source` is the value of that setting."""
    place = Path(source).expanduser()
    for path in (place / file, place):
        if path.is_file():
            return path
    if place.exists() or source.startswith(("/", ".", "~")):
        raise InputError(f"{source}: holds no {file}")

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Try the cache first, so that a robot with the weights makes no network request.
    if isinstance(cached := try_to_load_from_cache(source, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(source, file, token=False))
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        raise InputError(
            f"cannot download {source} from huggingface.co ({type(error).__name__}); on a machine"
            f" that is offline, set `{setting}` to a folder that holds its {file}"
        ) from error
