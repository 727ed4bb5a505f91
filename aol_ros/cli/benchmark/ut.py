"""aol benchmark ut"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace

from aol_ros.action.recipes import RECIPES
from aol_ros.action.training import Trainer
from aol_ros.action.types import BACKGROUND, Part
from aol_ros.benchmarks.actions import Alarm, Split, alarm_rates, ut_splits
from aol_ros.cli.support.features import open_cache, scene_clips
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recipes import add_recipes, print_heading, print_row
from aol_ros.recordings.clip_lists import list_index

OBSERVE = 0.5
BACKGROUND_FPS = 30.0  # whatever the files say


def configure(parser: ArgumentParser) -> None:
    add_recipes(parser)


def run(options: Namespace) -> None:
    entries, quiet = (
        list_index(options.data / name, options.data / name / "index.csv", "group", "split")
        for name in ("ut_interaction", "ut_background")
    )
    cache = open_cache(options, OBSERVE)
    clips, parts = scene_clips(cache, entries), cache.layout.parts
    classes = sorted({entry.label for entry in entries})
    print_heading()
    for name in options.recipes:
        trainer = Trainer(RECIPES[name], parts, classes, OBSERVE)
        print_row(name, trainer, list(ut_splits(entries, clips)))
    if "default" in options.recipes:
        quiet = [replace(entry, label=BACKGROUND, fps=BACKGROUND_FPS) for entry in quiet]
        splits = list(ut_splits(entries + quiet, clips + scene_clips(cache, quiet)))
        splits = [s for s in splits if any(clip.label == BACKGROUND for clip in s.train)]  # set 1
        print(f"\n{'% of clips labelled at any time':32} background  actions  actions, rightly")
        _print_alarms("trained with background clips", parts, [*classes, BACKGROUND], splits)
        _print_alarms("trained without", parts, classes, splits)


def _print_alarms(
    title: str, parts: Sequence[Part], classes: Sequence[str], splits: Sequence[Split]
) -> None:
    trainer, alarms = Trainer(RECIPES["default"], parts, classes, OBSERVE), []
    for split in progress(splits, title, "split"):
        recognizer, _ = trainer.train([clip for clip in split.train if clip.label in classes])
        alarms += [Alarm.during(clip, recognizer, classes) for clip in split.test]
    print(f"{title:32}" + "".join(f"{100 * rate:10.1f}" for rate in alarm_rates(alarms)))
