"""aol predict"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import tee
from pathlib import Path

from aol_ros.cli.support.forecasting import RemoteForecaster, remote_forecaster
from aol_ros.cli.support.options import add_settings, names_of, read_settings, refuse_unused
from aol_ros.cli.support.recordings import (
    add_recordings,
    make_pipeline,
    open_recordings,
    print_remarks,
    progress_through,
    refuse_unused_forecasting,
    remarks,
    unlearned,
)
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, InPixels, Result
from aol_ros.recordings.forecast_csv import write_forecasts, write_ground_forecasts
from aol_ros.recordings.label_csv import writing_labels
from aol_ros.trajectory.ground.everyone import for_everyone
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, 1)
    parser.add_argument("--out", type=Path, required=True, metavar="CSV")
    parser.add_argument("--ground", action="store_true", help="forecast in metres")
    text = "with --ground, add each person's futures, with the columns mode and probability"
    parser.add_argument("--modes", action="store_true", help=text)
    text = "also write what each person is doing: frame,id,label,confidence,crossing"
    parser.add_argument("--labels", type=Path, metavar="CSV", help=text)
    add_settings(parser, GroundSettings, "with --ground or --labels")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings, (path,) = read_settings(options, ForecasterSettings), options.inputs
    if options.modes and not options.ground:
        raise InputError("--modes needs --ground: there are several futures only in metres")
    if options.labels and options.labels.resolve() == options.out.resolve():
        raise InputError(f"{options.labels}: --labels and --out need a file each")
    refuse_unused_forecasting(options, options.ground)
    if not (options.ground or options.labels):
        refuse_unused(options, names_of(GroundSettings), "without --ground or --labels")
    (recording,) = open_recordings(options, options.ground, labels=bool(options.labels))
    pipeline = make_pipeline(options, options.ground or bool(options.labels))
    space = "ground" if options.ground else "image"
    inputs = [path, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with ExitStack() as outputs:
        forecaster = outputs.enter_context(remote_forecaster(settings, space))
        draft = outputs.enter_context(staged(options.out, inputs))
        results = pipeline.play(progress_through(recording, "Forecasting"))
        if options.labels:
            from aol_ros.action.pedestrians.labeller import PedestrianLabeller  # slow to import

            pipeline.labeller = PedestrianLabeller()
            results = writing_labels(outputs.enter_context(staged(options.labels, inputs)), results)
        if options.ground:
            count = write_ground_forecasts(draft, _in_metres(results, forecaster), options.modes)
        else:
            count = write_forecasts(draft, _in_pixels(results, forecaster))
        notices = remarks(recording, pipeline, options.ground)
        if notices and not count:
            raise InputError(f"{path}: nothing could be forecast: {'; '.join(notices)}")
    notices += unlearned(pipeline, space, settings.frozen, forecaster.only_unsure)
    print_remarks(path, notices)
    print(f"Wrote {options.out}: {count} forecasts in {len(recording)} frames", file=sys.stderr)


def _in_pixels(tracked: Iterable[Result], forecaster: RemoteForecaster) -> Iterator[InPixels]:
    frames, ahead = tee(each for each in tracked if isinstance(each, Frame))
    return map(InPixels, frames, forecaster.replay(ahead))


def _in_metres(tracked: Iterable[Result], forecaster: RemoteForecaster) -> Iterator[InMetres]:
    moments, ahead = tee(each for each in tracked if isinstance(each, People) and each.in_metres)
    answers = forecaster.replay(people.measurements for people in ahead)
    for people, forecasts in zip(moments, answers, strict=True):
        yield InMetres(people, for_everyone(forecasts, people))
