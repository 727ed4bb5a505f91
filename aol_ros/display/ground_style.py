"""What is shown of the forecasts in metres, alike in RViz and in the view from above."""

import numpy as np

from aol_ros.trajectory.forecasts import Forecasts

ELLIPSES = {"uncertainty_1s": (4, 0.2), "uncertainty_2s": (9, 0.07)}  # the step and the opacity
GHOSTS_SHARE = 1 / 6  # of that opacity: their ellipses grow to many metres, and would hide the rest
UNSEEN_S = 0.15  # after which a person is drawn as a ghost
LIKELY = 0.08  # a future with less probability is not drawn
NOTABLE = 0.2  # a future with this much probability has it written at its end


def ghosts_of(forecasts: Forecasts) -> dict[str, str]:
    """Those who have not been seen for a while, with the caption that says so."""
    if forecasts.unseen is None:
        return {}
    unseen = zip(forecasts.ids, forecasts.unseen.tolist(), strict=True)
    return {name: f"unseen {seconds:.1f} s" for name, seconds in unseen if seconds > UNSEEN_S}


def by_importance(forecasts: Forecasts, robot: np.ndarray) -> list[int]:
    """Everyone's rows. Where text would overlap, those who are seen and near the robot keep it."""
    ghosts = ghosts_of(forecasts)
    distances = np.linalg.norm(forecasts.present - robot, axis=1)
    return np.lexsort([distances, [name in ghosts for name in forecasts.ids]]).tolist()
