"""What the commands that read clips share: the extractor's options, and cached features."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from aol_ros.action.features.extractor import Extractor
from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.types import Clip
from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.cli.support.progress import progress
from aol_ros.recordings.clip_features import FeatureCache, default_cache
from aol_ros.recordings.clip_lists import Boxes, ClipEntry


def add_cache(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cache",
        type=Path,
        default=default_cache(),
        metavar="DIR",
        help="keeps the clips' features (default: ~/.cache/aol_ros/features)",
    )
    add_settings(parser, ExtractorSettings)


def open_cache(options: Namespace, observe: float) -> FeatureCache:
    extractor = Extractor(read_settings(options, ExtractorSettings))
    return FeatureCache(extractor, options.cache, observe)


def scene_clips(cache: FeatureCache, entries: Sequence[ClipEntry]) -> list[Clip]:
    return [cache.scene(entry) for entry in progress(entries, "Features", "clip")]


def person_clips(
    cache: FeatureCache, entries: Sequence[ClipEntry], boxes: Mapping[Path, Boxes]
) -> list[Clip]:
    entries_shown = progress(entries, "Actors' features", "clip")
    return [cache.person(entry, boxes.get(entry.path, {})) for entry in entries_shown]
