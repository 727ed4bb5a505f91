"""aol predict"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import add_recordings, open_in_space, remarks
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.people.settings import GroundSettings
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, 1)
    parser.add_argument("--out", type=Path, required=True, metavar="CSV")
    parser.add_argument("--ground", action="store_true", help="forecast in metres, from a bag")
    add_settings(parser, GroundSettings, "with --ground")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings, (path,) = read_settings(options, ForecasterSettings), options.inputs
    (recording,) = open_in_space(options, options.ground)

    # Imported last, so that bad input is refused without waiting for torch.
    from aol_ros.evaluation.offline import run_offline
    from aol_ros.recordings.forecast_csv import write_forecasts, write_ground_forecasts
    from aol_ros.trajectory.forecaster import Forecaster
    from aol_ros.trajectory.networks.loading import configured_network

    forecaster = Forecaster(configured_network(settings, options.ground), settings)
    inputs = [path, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with staged(options.out, inputs) as draft:
        answers = run_offline(forecaster, progress(recording, "Forecasting", "frame"))
        count = (write_ground_forecasts if options.ground else write_forecasts)(draft, answers)
        notices = remarks(recording)
        if notices and not count:
            raise InputError(f"{path}: nothing could be forecast: {'; '.join(notices)}")
    if forecaster.only_unsure and not settings.frozen and not options.ground:
        notices.append("nothing was learned: every box scores less than min_confidence")
    for notice in notices:
        print(f"{path}: {notice}", file=sys.stderr)
    print(f"Wrote {options.out}: {count} forecasts in {len(recording)} frames", file=sys.stderr)
