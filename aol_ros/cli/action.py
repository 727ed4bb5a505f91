"""aol action"""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from aol_ros.action.features.extractor import Extractor, backbone_of
from aol_ros.action.model import JHMDB, ActionModel, likeliest_action, surest_action
from aol_ros.action.recognizer import FrameHistory
from aol_ros.action.settings import ExtractorSettings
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
from aol_ros.recordings.clip_features import read_own_features, stream
from aol_ros.recordings.clip_lists import OWN_FEATURES, ClipEntry
from aol_ros.recordings.tables import as_text
from aol_ros.recordings.video import Video

Frames = Iterator[tuple[float, np.ndarray]]  # the time and the features of each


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
        for name, frames in zip(options.clips, _read(paths, model, options), strict=True):
            label, confidence = _label(frames, model, at_end=bool(options.observe))
            writer.writerow((as_text(name), as_text(label), f"{confidence:.3f}"))
    print(f"Wrote {options.out}: {len(paths)} clips", file=sys.stderr)


def _label(frames: Frames, model: ActionModel, at_end: bool) -> tuple[str, float]:
    """Frame by frame, as the node does it, so a frame costs the same however long the clip is."""
    history = [FrameHistory()]
    trace = [model.scene.update(history, time, features[None])[0] for time, features in frames]
    if at_end:
        return likeliest_action(trace[-1], model.classes)
    # By the end of a clip the action may be over, and let go of.
    return surest_action(np.array(trace), model.classes)


def _read(paths: list[Path], model: ActionModel, options: Namespace) -> Iterator[Frames]:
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
    length, observe = sum(part.length for part in model.layout.parts), options.observe or 1
    for path in progress(paths, "Labelling", "clip"):
        if path.suffix != OWN_FEATURES:
            yield stream(extractor, ClipEntry(path), observe)
        elif (clip := read_own_features(ClipEntry(path))).features.shape[1] == length:
            yield zip(clip.times[: clip.seen(observe)], clip.features, strict=False)
        else:
            raise InputError(
                f"{path}: has {clip.features.shape[1]} columns, not the model's {length}"
            )


def _remarks(video: Video) -> Iterator[str]:
    if video.timeline.is_cut_off:
        yield f"is cut off after {video.stated_frames} frames, and is labelled by those"
    if video.timeline.fps is None and video.stated_frames > 1:
        yield f"has no timestamps, and is taken to run at {video.fps:g} Hz"
