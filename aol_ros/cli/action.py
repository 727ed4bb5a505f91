"""aol action"""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aol_ros.action.features.extractor import Extractor, backbone_of
from aol_ros.action.model import JHMDB, ActionModel, likeliest_action, surest_action
from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.types import Clip
from aol_ros.cli.support.options import (
    add_settings,
    fraction,
    names_of,
    read_settings,
    refuse_unused,
)
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import print_remarks
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.recordings.clip_features import extract, read_own_features
from aol_ros.recordings.clip_lists import OWN_FEATURES, ClipEntry
from aol_ros.recordings.tables import as_text
from aol_ros.recordings.video import Video


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "clips", nargs="+", metavar="CLIP", help="videos, or your own .npy features"
    )
    parser.add_argument(
        "--observe",
        type=fraction,
        metavar="FRACTION",
        help="label a clip when this much of it has been seen (default: by its surest moments)",
    )
    parser.add_argument("--model", default=JHMDB, metavar="M", help="(default: %(default)s)")
    parser.add_argument("--out", type=Path, required=True, metavar="CSV")
    add_settings(parser, ExtractorSettings)


def run(options: Namespace) -> None:
    model = ActionModel.load(options.model or JHMDB)
    paths = [Path(name) for name in options.clips]
    with (
        staged(options.out, [*paths, Path(options.model)]) as draft,
        draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(("file", "label", "confidence"))
        for name, clip in zip(options.clips, _read(paths, model, options), strict=True):
            label, confidence = _label(clip, model, options.observe)
            writer.writerow((as_text(name), as_text(label), f"{confidence:.3f}"))
    print(f"Wrote {options.out}: {len(paths)} clips", file=sys.stderr)


def _label(clip: Clip, model: ActionModel, observe: float | None) -> tuple[str, float]:
    if observe:
        (probabilities,) = model.scene.probabilities(clip, [clip.seen(observe)])
        return likeliest_action(probabilities, model.classes)
    # By the end of a clip the action may be over, and let go of.
    trace = model.scene.probabilities(clip, range(1, len(clip.frames) + 1))
    return surest_action(trace, model.classes)


def _read(paths: list[Path], model: ActionModel, options: Namespace) -> Iterator[Clip]:
    # A damaged video is found at once, not after all the others.
    if videos := [Video(path) for path in paths if path.suffix != OWN_FEATURES]:
        settings = read_settings(options, ExtractorSettings)
        if settings.backbone == ExtractorSettings.backbone:
            settings = replace(settings, backbone=backbone_of(model.layout))
        if settings.backbone != "both":
            other = {"inception", "xclip"} - {settings.backbone}
            refuse_unused(options, other, f"with the backbone {settings.backbone}")
        extractor = Extractor(settings)
        model.layout.require(extractor.layout.extractor)
    else:
        refuse_unused(options, names_of(ExtractorSettings), f"with {OWN_FEATURES} features")
    for video in videos:
        print_remarks(video.path, _remarks(video))
    length = sum(part.length for part in model.layout.parts)
    for path in progress(paths, "Labelling", "clip"):
        if path.suffix != OWN_FEATURES:
            yield extract(extractor, ClipEntry(path), options.observe or 1)
        elif (clip := read_own_features(ClipEntry(path))).features.shape[1] == length:
            yield clip
        else:
            raise InputError(
                f"{path}: has {clip.features.shape[1]} columns, not the model's {length}"
            )


def _remarks(video: Video) -> Iterator[str]:
    if video.timeline.is_cut_off:
        yield f"is cut off after {video.stated_frames} frames, and is labelled by those"
    if video.timeline.fps is None and video.stated_frames > 1:
        yield f"has no timestamps, and is taken to run at {video.fps:g} Hz"
