"""Where networks run."""

from aol_ros.common.errors import InputError


def choose_device(wanted: str) -> str:
    """From auto, cpu or cuda to one of the last two."""
    if wanted == "cpu":
        return wanted
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError(f"device is cuda, but torch {torch.__version__} finds no GPU")
    return "cpu"
