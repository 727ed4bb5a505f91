"""The predictor for Python programs: numpy arrays in, forecasts and labels out, and no ROS."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from aol_ros.action.pedestrians.classes import CLASSES
from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.action.types import UNDECIDED, ActionLabel
from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import MAX_METRES, ImageSize
from aol_ros.geometry.camera_path import Picture
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings
from aol_ros.pipeline import InMetres, InPixels, Labelled, Pipeline, Result
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.forecasts import MATRIX, Forecasts
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state.file import State, StateFile

# Each maps a row of that format to centre x, centre y, width and height.
BOX_FORMATS: dict[str, np.ndarray] = {
    "cxcywh": np.eye(4),
    "xywh": np.kron([[1, 0], [0.5, 1]], np.eye(2)),
    "xyxy": np.kron([[0.5, -1], [0.5, 1]], np.eye(2)),
}
LATEST_STAMP_S = 9e9  # the year 2255; a larger number counts in a smaller unit than seconds


@dataclass(frozen=True)
class ForecastResult:
    """Forecasts for n people: in pixels from their second box, in metres for all who are tracked.

    A state is a box in the predictor's `box_format`, or a position x, y in metres.
    """

    ids: tuple[str, ...]
    rows: np.ndarray  # (n,) which of the given boxes or positions each person is; -1 for none
    times: np.ndarray  # (steps,) seconds after the stamp
    futures: np.ndarray  # (n, steps, 4 or 2) the state at each of those times
    covariances: np.ndarray  # (n, steps, 2, 2) of the box's centre, or of the position
    histories: list[np.ndarray]  # each person's past states, a step apart, ending with the present
    unseen: np.ndarray  # (n,) seconds since each was last given; always 0 in pixels
    # The ways that each person may go, likeliest first. Those that they lack have probability 0.
    mode_probabilities: np.ndarray  # (n, modes); one mode for boxes, and up to six for positions
    mode_paths: np.ndarray  # (n, modes, steps, 2) of the box's centre, or of the position
    mode_covariances: np.ndarray  # (n, modes, steps, 2, 2)
    labels: tuple[str, ...]  # what each is doing: one of `classes`, or "undecided"
    confidences: np.ndarray  # (n,) the probability of the label, or of the likeliest class
    label_probabilities: np.ndarray  # (n, classes)
    crossing: np.ndarray  # (n,) that they cross the road, for a car's front camera; else NaN
    classes: tuple[str, ...] = CLASSES


class Predictor:
    """Forecasts where the people in one camera will walk, and learns from what they then do.

    `image_size` is the width and height in pixels; without it, the size is guessed from the boxes.
    `box_format` is "cxcywh" (centre and size), "xywh" (top left corner and size) or "xyxy" (two
    corners). Other keywords are the node's parameters for its detector and its forecaster, such as
    `min_score` or `frozen`.

    >>> predictor = Predictor(image_size=(640, 480))
    >>> for frame in range(10):
    ...     result = predictor.predict(frame / 10, [[100 + 5 * frame, 240, 40, 100]], ids=["ann"])
    ...     predictor.learn()
    >>> result.ids, result.futures.shape, result.labels
    (('ann',), (1, 15, 4), ('walking',))
    """

    def __init__(
        self, image_size: tuple[int, int] | None = None, box_format: str = "cxcywh", **settings: Any
    ) -> None:
        if box_format not in BOX_FORMATS:
            raise InputError(f"box_format must be {', '.join(BOX_FORMATS)}, not {box_format!r}")
        self._to_centres = BOX_FORMATS[box_format]
        self._from_centres = np.linalg.inv(self._to_centres).astype(np.float32)
        detector, forecaster = (
            DetectorSettings.pop_from(settings),
            ForecasterSettings.pop_from(settings),
        )
        if settings:
            raise InputError(f"Predictor has no setting {min(settings)}")
        with _own_torch_modes():
            forecasters, labeller = load_forecasters(forecaster), PedestrianLabeller()
        self._pipeline = Pipeline(forecasters, detector, None, _image_size(image_size), labeller)

    def predict(
        self,
        stamp: float,
        boxes: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        image: np.ndarray | None = None,
    ) -> ForecastResult:
        """Call this for every frame, also for one with nobody in it.

        stamp: when the frame was taken, in seconds.
        boxes: (n, 4) in pixels. Or give `positions`.
        ids: (n,) whole numbers or strings. Without them, or for an id of -1, people are tracked.
        scores: (n,) the detector's. Those under `min_confidence` are not learned from.
        positions: (n, 2) in metres on the ground, in a frame that does not move.
        image: (height, width, 3) BGR bytes, in which the camera's motion is measured. Needs OpenCV.

        An argument of the wrong shape raises InputError and changes nothing. A row with NaN, or a
        frame that comes late, is skipped with a warning, as the node skips it.
        """
        found = self._detections(stamp, boxes, positions, ids, scores)
        if image is not None:
            self._pipeline.add(self._picture(found.stamp_ns, image))
        before = self.notices
        with _own_torch_modes():
            answer, *_, labelled = self._pipeline.predict(found)
        assert isinstance(labelled, Labelled)
        for notice in self._pipeline.notices:
            unexpected = not notice.routine or notice is Notice.UNLOCATED
            if unexpected and self._pipeline.notices[notice] > before[notice.name.lower()]:
                warnings.warn(notice.value, stacklevel=2)
        return self._result(answer, labelled.labels, in_pixels=positions is None)

    def learn(self) -> None:
        """Call this after each `predict`, once its result has been used.

        It scores earlier forecasts on that frame, and trains once per `train_period` of stamps.
        """
        with _own_torch_modes():
            self._pipeline.learn()

    def save(self, path: str | Path) -> None:
        """Write what has been learned, as the node's `state_file`. It replaces no other file.

        A state that grew from other weights is first copied to `path`.1, or the next free number.
        """
        with StateFile(Path(path).expanduser()) as file:
            file.restore({})  # refuses any other kind of file
            file.save(State.of(self._pipeline.forecasters))

    @classmethod
    def load(cls, path: str | Path, *arguments: Any, **settings: Any) -> "Predictor":
        """A predictor that goes on from a state file. The other arguments are as for a new one.

        If `weights` or `ground_weights` are not those that the state grew from, those forecasts
        start from the weights, with a warning.
        """
        predictor, file = cls(*arguments, **settings), StateFile(Path(path).expanduser())
        with _own_torch_modes():
            if not file.restore(predictor._pipeline.forecasters):
                raise InputError(f"{path}: no such file")
        for message in (file.displaced | file.upgraded).values():
            warnings.warn(message, stacklevel=2)
        return predictor

    @property
    def notices(self) -> Counter[str]:
        """How many frames or rows were set aside so far, by cause."""
        return Counter(
            {
                notice.name.lower(): n
                for notice, n in self._pipeline.notices.items()
                if notice is not Notice.UNCALIBRATED
            }
        )

    def _detections(
        self, stamp: float, boxes: Any, positions: Any, ids: Any, scores: Any
    ) -> Detections:
        if (boxes is None) == (positions is None):
            raise InputError("give either boxes or positions; for a frame with nobody in it, []")
        given = _rows("boxes", boxes, 4) if positions is None else _rows("positions", positions, 2)
        count, fixed_frame = len(given), self._pipeline.perception.robot.settings.fixed_frame
        scores = (
            np.full(count, np.inf) if scores is None else _column("scores", scores, count, float)
        )
        names = tuple(map(_id, [""] * count if ids is None else _column("ids", ids, count, object)))
        if positions is None:
            with np.errstate(invalid="ignore"):  # the pipeline skips boxes that are not finite
                found = Detections(_stamp_ns(stamp), names, given @ self._to_centres, scores)
        elif (np.isfinite(given) & (np.abs(given) >= MAX_METRES)).any():
            raise InputError(f"positions must be within {MAX_METRES:g} m; subtract an origin")
        else:
            found = Detections.on_ground(_stamp_ns(stamp), names, given, fixed_frame)
        return replace(found, scores=scores, frame_id=fixed_frame, rows=np.arange(count))

    def _picture(self, stamp_ns: int, image: np.ndarray) -> Picture:
        image = np.asarray(image)
        if image.shape[2:] != (3,) or image.dtype != np.uint8 or not image.size:
            raise InputError(
                f"image must be (height, width, 3) of uint8, not {image.shape} of {image.dtype}"
            )
        cameras, size = self._pipeline.perception.cameras, ImageSize(*image.shape[1::-1])
        cameras.size = cameras.size or size
        return Picture(stamp_ns, image, size.width / cameras.size.width)

    def _result(self, answer: Result, labels: list[ActionLabel], in_pixels: bool) -> ForecastResult:
        times = self._pipeline.forecasters["image" if in_pixels else "ground"].space.ahead.round(3)
        if isinstance(answer, InPixels):
            found, to_format = answer.frame.detections, self._from_centres
            ids, rows = found.ids, found.rows
        elif isinstance(answer, InMetres):
            people, to_format = answer.people, np.eye(2, dtype=np.float32)
            ids, rows = people.ids, np.where(people.unseen > 0, -1, people.rows["row"])
        else:  # the frame was skipped
            ids, rows, to_format = (), None, np.eye(2, dtype=np.float32)
        forecasts = (
            answer.forecasts
            if isinstance(answer, InPixels | InMetres)
            else Forecasts.none(len(times))
        )
        modes = forecasts.modes
        row_of = dict(zip(ids, () if rows is None else rows.tolist(), strict=True))
        label_of = {each.id: each for each in labels}
        labels = [label_of[name] for name in forecasts.ids]
        return ForecastResult(
            ids=forecasts.ids,
            rows=np.array([row_of[name] for name in forecasts.ids], dtype=int),
            times=times,
            futures=forecasts.futures @ to_format,
            covariances=forecasts.covariances[..., MATRIX],
            histories=[history @ to_format for history in forecasts.histories],
            unseen=np.zeros(len(forecasts.ids)) if forecasts.unseen is None else forecasts.unseen,
            mode_probabilities=modes.probabilities,
            mode_paths=modes.paths,
            mode_covariances=modes.covariances[..., MATRIX],
            labels=tuple(each.label or UNDECIDED for each in labels),
            confidences=np.array([each.confidence for each in labels]),
            label_probabilities=np.reshape([e.probabilities for e in labels], (-1, len(CLASSES))),
            crossing=np.array([each.crossing for each in labels]),
        )


@contextmanager
def _own_torch_modes() -> Iterator[None]:
    """Gradients on, even inside a caller's `no_grad`, and the one thread that suits small nets."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _image_size(size: Any) -> ImageSize | None:
    try:
        return None if size is None else ImageSize.parse("x".join(f"{side:g}" for side in size))
    except (TypeError, ValueError):
        raise InputError(f"image_size must be (width, height) in pixels, not {size!r}") from None


def _stamp_ns(stamp: float) -> int:
    if not isinstance(stamp, Real) or not abs(float(stamp)) < LATEST_STAMP_S:
        raise InputError(f"stamp must be a finite number of seconds, not {stamp!r}")
    return round(float(stamp) * NS_PER_S)


def _array(name: str, values: Any, kind: type) -> np.ndarray:
    try:
        return np.asarray(values).astype(kind) if kind is float else np.asarray(values, dtype=kind)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array: {error}") from error


def _rows(name: str, values: Any, columns: int) -> np.ndarray:
    array = _array(name, values, float)
    if array.shape[:1] != (0,) and array.shape[1:] != (columns,):
        raise InputError(f"{name} must have the shape (n, {columns}), not {array.shape}")
    return array.reshape(-1, columns)


def _column(name: str, values: Any, count: int, kind: type) -> np.ndarray:
    if (array := _array(name, values, kind)).shape != (count,):
        raise InputError(f"{name} must have the shape ({count},), one per row, not {array.shape}")
    return array


def _id(value: object) -> str:
    """Trackers often keep their ids in an array of floats, with -1 or NaN for "none"."""
    if isinstance(value, Real):
        if value == -1 or value != value:
            return ""
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)
