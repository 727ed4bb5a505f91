"""aol train action"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aol_ros.action.model import ActionModel
from aol_ros.action.recipes import RECIPES
from aol_ros.action.recognizer import Recognizer
from aol_ros.action.training import Trainer
from aol_ros.action.types import BACKGROUND, Clip, Layout, Part
from aol_ros.cli.support.features import add_cache, open_cache, person_clips, scene_clips
from aol_ros.cli.support.options import fraction, positive
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.recordings.clip_features import read_own_features
from aol_ros.recordings.clip_lists import (
    OWN_FEATURES,
    ClipEntry,
    list_folder,
    list_index,
    read_boxes,
)
from aol_ros.recordings.video import Video


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="holds a subfolder of videos for each class")
    add("--out", type=Path, default=Path("actions.safetensors"), help="(default: %(default)s)")
    add("--index", type=Path, metavar="CSV", help="lists the clips: file,label[,group][,split]")
    add("--boxes", type=Path, metavar="CSV", help="the actors: file,frame,x0,y0,x1,y1")
    add(
        "--observe",
        type=fraction,
        default=0.5,
        metavar="FRACTION",
        help="the point in a clip by which the label should be right (default: 0.5)",
    )
    add("--recipe", default="default", choices=RECIPES, metavar="NAME", help=", ".join(RECIPES))
    add("--effort", type=positive, default=1.0, help="times the gradient steps of a paper's recipe")
    add("--extractor", metavar="NAME", help="train on .npy files from your own extractor, so named")
    add_cache(parser)


def run(options: Namespace) -> None:
    entries = _list_clips(options)
    classes = tuple(sorted({entry.label for entry in entries}))
    boxes = read_boxes(options.folder, options.boxes) if options.boxes else {}
    acted = [entry for entry in entries if entry.path in boxes]
    if options.boxes and (lacking := set(classes) - {entry.label for entry in acted}):
        raise InputError(f"{options.boxes}: has no boxes for the class {min(lacking)}")

    with staged(options.out, [options.index, options.boxes, *(e.path for e in entries)]) as draft:
        people = []
        if options.extractor:
            clips = [read_own_features(entry) for entry in entries]
            layout = Layout(options.extractor, (Part("values", _common_length(entries, clips)),))
        else:
            for entry in entries:  # a damaged one is found now, not after an hour
                Video(entry.path)
            cache = open_cache(options, options.observe)
            layout, clips = cache.layout, scene_clips(cache, entries)
            people = person_clips(cache, acted, boxes)
        recipe = RECIPES[options.recipe]
        trainer = Trainer(recipe, layout.parts, classes, options.observe, options.effort)
        model = ActionModel(layout, classes, _train("Whole image", trainer, clips))
        if people:
            trainer = replace(trainer, parts=layout.person_parts)
            model = replace(model, person=_train("Actor's box", trainer, people))
        model.save(draft)
    print(f"Wrote {options.out}: {len(classes)} classes from {len(clips)} clips")


def _list_clips(options: Namespace) -> list[ClipEntry]:
    if options.index:
        entries = list_index(options.folder, options.index)
        splits = [entry.columns.get("split", "train").lower() for entry in entries]
        if odd := set(splits) - {"train", "val", "test"}:
            raise InputError(f"{options.index}: a split is train, val or test, not {min(odd)!r}")
        entries = [entry for entry, split in zip(entries, splits, strict=True) if split == "train"]
    else:
        entries = list_folder(options.folder)
    own = bool(options.extractor)
    entries = [
        replace(entry, label=BACKGROUND) if entry.label.lower() == BACKGROUND else entry
        for entry in entries
        if (entry.path.suffix == OWN_FEATURES) == own
    ]
    counts = Counter(label for label, _ in {(entry.label, entry.group) for entry in entries})
    if len(counts) < 2:
        kind = ".npy files" if own else "videos (or give --extractor for .npy files)"
        raise InputError(f"{options.folder}: needs at least two classes with {kind}")
    if lone := [label for label, count in counts.items() if count < 2]:
        raise InputError(
            f"{options.folder}: the class {min(lone)} needs a second clip, or a second group of"
            " clips, so that one can be held out"
        )
    return entries


def _common_length(entries: Sequence[ClipEntry], clips: Sequence[Clip]) -> int:
    length = clips[0].features.shape[1]
    for entry, clip in zip(entries, clips, strict=True):
        if clip.features.shape[1] != length:
            raise InputError(
                f"{entry.path}: has {clip.features.shape[1]} columns,"
                f" but {entries[0].path} has {length}"
            )
    return length


def _train(title: str, trainer: Trainer, clips: Sequence[Clip]) -> Recognizer:
    print(f"{title}: training on {len(clips)} clips", flush=True)
    recognizer, guesses = trainer.train(clips)
    right = Counter(label for label, guess in guesses if label == guess)
    for label, count in sorted(Counter(label for label, _ in guesses).items()):
        print(f"  {label:24} {right[label]:4} of {count}")
    print(
        f"  Accuracy on {len(guesses)} held-out clips, with {trainer.observe:.0%} seen:"
        f" {right.total() / len(guesses):.1%}. A label needs {recognizer.tuning.threshold:.2f}."
    )
    return recognizer
