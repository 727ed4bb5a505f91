"""aol predict"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.cli.support.recordings import (
    add_recordings,
    make_pipeline,
    open_recordings,
    progress_through,
    remarks,
)
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, InPixels
from aol_ros.recordings.forecast_csv import write_forecasts, write_ground_forecasts
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, 1)
    parser.add_argument("--out", type=Path, required=True, metavar="CSV")
    parser.add_argument("--ground", action="store_true", help="forecast in metres")
    text = "with --ground, add each person's futures, with the columns mode and probability"
    parser.add_argument("--modes", action="store_true", help=text)
    add_settings(parser, GroundSettings, "with --ground")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings, (path,) = read_settings(options, ForecasterSettings), options.inputs
    if options.modes and not options.ground:
        raise InputError("--modes needs --ground: there are several futures only in metres")
    (recording,) = open_recordings(options, options.ground)
    pipeline, space = (
        make_pipeline(options, options.ground),
        "ground" if options.ground else "image",
    )

    # Imported last, so that bad input is refused without waiting for torch.
    from aol_ros.trajectory.forecaster import load_forecasters

    pipeline.forecasters = load_forecasters(settings, [space])
    inputs = [path, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with staged(options.out, inputs) as draft:
        shown = progress_through(recording, "Forecasting")
        if options.ground:
            count = write_ground_forecasts(draft, pipeline.run(shown, InMetres), options.modes)
        else:
            count = write_forecasts(draft, pipeline.run(shown, InPixels))
        notices = remarks(pipeline, options.ground)
        if notices and not count:
            raise InputError(f"{path}: nothing could be forecast: {'; '.join(notices)}")
    if pipeline.forecasters[space].only_unsure and not settings.frozen:
        notices.append("nothing was learned: every detection scores less than min_confidence")
    for notice in notices:
        print(f"{path}: {notice}", file=sys.stderr)
    print(f"Wrote {options.out}: {count} forecasts in {len(recording)} frames", file=sys.stderr)
