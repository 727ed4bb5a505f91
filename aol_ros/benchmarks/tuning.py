"""Streams cut in two: weights are tuned on the first half, and scored on the second."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from aol_ros.benchmarks.places import PlaceProtocol, listed_places
from aol_ros.benchmarks.streams import benchmark_streams
from aol_ros.common.errors import InputError
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.evaluation.tuning.excerpts import MOST_LOAD, Excerpt, excerpt_of
from aol_ros.people.frames import Frame
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.trajectory.forecaster import Forecaster


@dataclass(frozen=True)
class Halves:
    first: Excerpt
    ratio: Callable[[Forecaster], float]  # of its error on the second half, to the best line's

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def footage(self) -> str:
        """Streams of the same footage differ in their names only after an underscore."""
        return self.name.partition("_")[0]


def halves_in_pixels(data: Path) -> Iterator[Halves]:
    for stream in benchmark_streams(data):
        frames = stream.frames()
        middle = len(frames) // 2
        first = excerpt_of(stream.name, frames[:middle], MOST_LOAD)
        yield Halves(first, partial(_ratio_in_pixels, stream.name, frames[middle:]))


def halves_in_metres(data: Path) -> Iterator[Halves]:
    for name, recording in listed_places(data).items():
        middle = max(recording.frames) // 2
        early = replace(
            recording, frames={n: r for n, r in recording.frames.items() if n <= middle}
        )
        late = replace(recording, frames={n: r for n, r in recording.frames.items() if n > middle})
        first = excerpt_of(name, Pipeline().positions(early), MOST_LOAD)
        yield Halves(first, partial(_ratio_in_metres, name, late))


def next_elsewhere(streams: Sequence[Halves], index: int) -> Halves | None:
    """The next in the list, going round, that shows other footage."""
    later = (*streams[index:], *streams[:index])
    return next((each for each in later if each.footage != streams[index].footage), None)


def _ratio_in_pixels(name: str, frames: Sequence[Frame], forecaster: Forecaster) -> float:
    if not (score := GroundTruth(frames).score(forecaster.replay(frames))):
        raise InputError(f"{name}: has no track of 1.9 s in its second half")
    return score.ratio


def _ratio_in_metres(name: str, recording: PositionRecording, forecaster: Forecaster) -> float:
    if not len(protocol := PlaceProtocol(recording)):
        raise InputError(f"{name}: has no track of 4.4 s in its second half")
    return protocol.score(Pipeline({"ground": forecaster}).run(recording, InMetres)).ratio
