"""aol benchmark returns"""

from argparse import ArgumentParser, Namespace
from statistics import geometric_mean

from aol_ros.benchmarks.splicing import splice
from aol_ros.benchmarks.streams import named_stream
from aol_ros.cli.support.comparisons import show_pass
from aol_ros.cli.support.options import add_data, add_settings, read_settings
from aol_ros.common.clock import NS_PER_S
from aol_ros.evaluation.comparison import Run
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import configured_network
from aol_ros.trajectory.settings import ForecasterSettings

# Each pair differs in camera, place and tracker.
PAIRS = (
    ("bahnhof_gt", "night_ocsort"),
    ("pedcross_gt", "kitti19_ciwt"),
    ("bahnhof_sort", "kitti19_gt"),
    ("night_gt", "pedcross_ocsort"),
)
LONGEST_VISIT_S = 30
AFTER_RETURN_S = 5


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    network = configured_network(settings, on_ground=False)
    print(
        f"{'return to':16} {'from':16} {'samples':>8} {'master px':>10} {'pool px':>8} {'ratio':>7}"
    )
    ratios = []
    for pair in PAIRS:
        visits = []
        for stream in (named_stream(options.data, name) for name in pair):
            frames = stream.frames()
            length = min(len(frames) // 2, round(LONGEST_VISIT_S * stream.fps))
            visits.append((frames[:length], frames[length : 2 * length]))  # no frame comes twice
        frames, starts = splice(visit[turn] for turn in (0, 1) for visit in visits)
        truth = GroundTruth(frames)
        end_ns = frames[0].detections.stamp_ns + (starts[-1] + AFTER_RETURN_S) * NS_PER_S
        frames = [frame for frame in frames if frame.detections.stamp_ns <= end_ns]
        result = Run(Forecaster(network, settings), show_pass(frames, pair[0]), truth)
        for start, (place, other) in zip(starts[2:], (pair, pair[::-1]), strict=True):
            rows = (truth.times >= start) & (truth.times < start + AFTER_RETURN_S)
            # The pool has no say in the master's training, so member 0 is the lone master.
            master, pool = (truth.distances(p)[rows].mean() for p in (result.master, result.paths))
            ratios.append(pool / master)
            print(
                f"{place:16} {other:16} {rows.sum():8} {master:10.2f} {pool:8.2f} {ratios[-1]:7.3f}"
            )
    print(f"{'geometric mean':62} {geometric_mean(ratios):7.3f}")
