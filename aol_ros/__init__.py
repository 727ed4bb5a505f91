"""Pedestrian forecasts that keep learning on the job. `Predictor` is the Python API."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from aol_ros.common.bundle import activate
from aol_ros.common.errors import InputError

if TYPE_CHECKING:
    from aol_ros.api import ForecastResult, Predictor

__all__ = ["ForecastResult", "InputError", "Predictor"]
__version__ = "0.2.0"

activate()

# The generated `aol_ros.msg` lives in the install tree, which the source folder would hide.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """Loads the API, and torch with it, on first use. The light nodes need neither."""
    if name in __all__:
        return getattr(import_module("aol_ros.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
