"""aol predict"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.options import add_settings, read_settings
from aol_ros.cli.progress import progress
from aol_ros.cli.recordings import add_recordings, open_recordings
from aol_ros.errors import InputError
from aol_ros.files import staged
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, 1)
    parser.add_argument("--out", type=Path, required=True, metavar="CSV")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    (path,), (recording,) = options.inputs, open_recordings(options)

    # Imported last, so that bad input is refused without waiting for torch.
    from aol_ros.evaluation.offline import run_offline
    from aol_ros.recordings.forecast_csv import write_forecasts
    from aol_ros.trajectory.forecaster import Forecaster
    from aol_ros.trajectory.weights import load_network

    forecaster = Forecaster(load_network(settings.network, settings.weights), settings)
    with staged(options.out, [path, options.video, Path(settings.weights)]) as draft:
        answers = run_offline(forecaster, progress(recording, "Forecasting", "frame"))
        count = write_forecasts(draft, ((frame.number, answer) for frame, answer in answers))
        notices = [notice.describe(n) for notice, n in forecaster.scene.notices.items()]
        if notices and not count:
            raise InputError(f"{path}: nothing could be forecast. {'. '.join(notices)}")
    for notice in notices:
        print(f"{path}: {notice}", file=sys.stderr)
    print(f"Wrote {options.out}: {count} forecasts in {len(recording)} frames", file=sys.stderr)
