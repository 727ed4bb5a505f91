"""aol benchmark unfamiliar"""

from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict

from aol_ros.action.features.extractor import Extractor, backbone_of
from aol_ros.action.model import JHMDB, ActionModel
from aol_ros.action.settings import ExtractorSettings
from aol_ros.benchmarks.streams import named_stream
from aol_ros.benchmarks.unfamiliar import TRUE_IN_A_STREET, count_labels, describe
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.recordings.behaviours import clip_of
from aol_ros.recordings.datasets import video_streams
from aol_ros.recordings.video import Video

PAVEMENT = "sunnyday_sort"
JAAD = {"JAAD, training clips": ["train"], "JAAD, other clips": ["val", "test", "none"]}


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--model", default=JHMDB, metavar="M", help="(default: %(default)s)")


def run(options: Namespace) -> None:
    model, pavement = ActionModel.load(options.model), named_stream(options.data, PAVEMENT)
    extractor = Extractor(ExtractorSettings(backbone=backbone_of(model.layout)))
    model.layout.require(extractor.layout.extractor)
    videos = [(PAVEMENT, pavement, pavement.video)] + [
        (title, video, clip_of(video))
        for title, splits in JAAD.items()
        for video in video_streams(options.data, "jaad", splits)
    ]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    filmed = [(title, stream, path) for title, stream, path in videos if path]
    for title, stream, path in progress(filmed, "Streets", "video"):
        features = describe(extractor, stream.open(Video(path)))
        for subject, found in count_labels(model, features).items():
            counts[f"{title}, {subject}"] += found
    print(f"{'':32} {'frames':>7} {'wrong, %':>9}")
    for title, found in counts.items():
        wrong = sum(count for label, count in found.items() if label not in TRUE_IN_A_STREET)
        print(f"{title:32} {found.total():7} {100 * wrong / max(1, found.total()):9.2f}")
