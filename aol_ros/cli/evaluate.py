"""aol evaluate"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.comparisons import print_comparisons, show_pass
from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import add_recordings, make_pipeline, open_recordings, remarks
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.evaluation.comparison import compare
from aol_ros.evaluation.report import write_report
from aol_ros.trajectory.networks.loading import configured_network
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, "+")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("aol_report.html"),
        metavar="HTML",
        help="(default: %(default)s)",
    )
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    recordings = open_recordings(options)
    network = configured_network(settings, on_ground=False)
    with staged(options.out, [*options.inputs, options.video, Path(settings.weights)]) as draft:
        comparisons, too_short = [], []
        for path, recording in zip(options.inputs, recordings, strict=True):
            pipeline = make_pipeline(options)
            frames = list(progress(pipeline.frames(recording), "Reading", "frame", len(recording)))
            if comparison := compare(str(path), frames, network, settings, show_pass):
                comparisons.append(comparison)
            else:
                causes = [
                    "nobody is tracked for the 2 s that a score needs",
                    *remarks(recording, pipeline),
                ]
                too_short.append(f"{path}: {'; '.join(causes)}")
        if not comparisons:
            raise InputError(too_short[0])
        print_comparisons(comparisons)
        write_report(draft, comparisons)
    print(*too_short, f"Wrote {options.out}", sep="\n")
