"""aol predict"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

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
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, InPixels
from aol_ros.recordings.forecast_csv import write_forecasts, write_ground_forecasts
from aol_ros.recordings.label_csv import writing_labels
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

    # Imported last, so that bad input is refused without waiting for torch.
    from aol_ros.action.pedestrians.labeller import PedestrianLabeller
    from aol_ros.trajectory.forecaster import load_forecasters

    pipeline.forecasters = load_forecasters(settings, [space])
    inputs = [path, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with ExitStack() as outputs:
        draft = outputs.enter_context(staged(options.out, inputs))
        results = pipeline.play(progress_through(recording, "Forecasting"))
        if options.labels:
            pipeline.labeller = PedestrianLabeller()
            results = writing_labels(outputs.enter_context(staged(options.labels, inputs)), results)
        if options.ground:
            in_metres = (each for each in results if isinstance(each, InMetres))
            count = write_ground_forecasts(draft, in_metres, options.modes)
        else:
            count = write_forecasts(draft, (each for each in results if isinstance(each, InPixels)))
        notices = remarks(recording, pipeline, options.ground)
        if notices and not count:
            raise InputError(f"{path}: nothing could be forecast: {'; '.join(notices)}")
    print_remarks(path, notices + unlearned(pipeline, space))
    print(f"Wrote {options.out}: {count} forecasts in {len(recording)} frames", file=sys.stderr)
