"""aol evaluate"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from torch import nn

from aol_ros.cli.support.comparisons import print_comparisons, print_verdict, show_pass
from aol_ros.cli.support.options import add_settings, names_of, read_settings, refuse_unused
from aol_ros.cli.support.recordings import (
    Recording,
    add_recordings,
    make_pipeline,
    open_recordings,
    print_remarks,
    progress_through,
    refuse_unused_forecasting,
    remarks,
)
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.evaluation import ground, scoring
from aol_ros.evaluation.comparison import compare
from aol_ros.evaluation.report import write_json, write_report
from aol_ros.evaluation.verdict import HINDSIGHT, Evaluation, Verdict, judge
from aol_ros.people.settings import GroundSettings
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
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the verdict as JSON")
    parser.add_argument("--ground", action="store_true", help="evaluate the forecasts in metres")
    add_settings(parser, GroundSettings, "with --ground")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    _refuse_mistakes(options)
    settings = read_settings(options, ForecasterSettings)
    recordings = open_recordings(options, options.ground)
    network = configured_network(settings, on_ground=options.ground)
    inputs = [*options.inputs, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with ExitStack() as outputs:
        page = outputs.enter_context(staged(options.out, inputs))
        summary = options.json and outputs.enter_context(staged(options.json, inputs))
        evaluations = [
            _evaluate(path, recording, network, options)
            for path, recording in zip(options.inputs, recordings, strict=True)
        ]
        comparisons = [each.comparison for each in evaluations if each.comparison]
        if not comparisons:
            raise InputError(". ".join(f"{e.name}: {'; '.join(e.remarks)}" for e in evaluations))
        overall = judge(comparisons) if len(evaluations) > 1 else evaluations[0].verdict
        write_report(page, overall, evaluations)
        if summary:
            write_json(summary, overall, evaluations)
        _print_verdicts(overall, evaluations)
        print_comparisons(comparisons)
        print(flush=True)
    for path, each in zip(options.inputs, evaluations, strict=True):
        print_remarks(path, each.remarks)
    print(f"Wrote {options.out}" + (f" and {options.json}" if options.json else ""))


def _refuse_mistakes(options: Namespace) -> None:
    refuse_unused_forecasting(options, options.ground)
    if not options.ground:
        refuse_unused(options, names_of(GroundSettings), "without --ground")
    if options.json and options.json.resolve() == options.out.resolve():
        raise InputError(f"{options.json}: --json and --out need a file each")


def _evaluate(
    path: Path, recording: Recording, network: nn.Module, options: Namespace
) -> Evaluation:
    name, settings = str(path), read_settings(options, ForecasterSettings)
    pipeline = make_pipeline(options, options.ground)
    if options.ground:
        played = progress_through(recording, "Forecasting")
        comparison = ground.compare_on_ground(name, played, pipeline, network, settings)
        needed = ground.BEHIND_S[-1] + ground.SCORED_S[-1]
    else:
        frames = list(pipeline.frames(progress_through(recording, "Reading")))
        comparison = compare(name, frames, network, settings, show_pass, for_verdict=True)
        needed = scoring.BEHIND_S[-1] + scoring.SCORED_S[-1]
    found = remarks(recording, pipeline, options.ground)
    if comparison:
        return Evaluation(name, comparison, judge([comparison]), found + comparison.remarks)
    cause = (
        f"nobody is tracked for the {needed:.1f} s that a score needs, so it is too short to tell"
    )
    return Evaluation(name, None, judge([]), [cause, *found])


def _print_verdicts(overall: Verdict, evaluations: Sequence[Evaluation]) -> None:
    several = len(evaluations) > 1
    subject = f"{len(evaluations)} recordings together" if several else evaluations[0].name
    print_verdict(subject, overall, [*overall.notes, HINDSIGHT])
    for each in evaluations if several else ():
        print()
        print_verdict(each.name, each.verdict, each.verdict.notes)
