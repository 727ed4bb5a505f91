"""aol benchmark jhmdb"""

from argparse import ArgumentParser, Namespace

from aol_ros.action.recipes import RECIPES
from aol_ros.action.training import Trainer
from aol_ros.benchmarks.actions import jhmdb_splits
from aol_ros.cli.support.features import open_cache, person_clips, scene_clips
from aol_ros.cli.support.recipes import add_recipes, print_heading, print_row
from aol_ros.recordings.clip_lists import list_index, read_boxes

OBSERVE = 0.2


def configure(parser: ArgumentParser) -> None:
    add_recipes(parser)
    parser.add_argument(
        "--splits", type=int, choices=(1, 2, 3), default=3, help="how many (default: 3)"
    )


def run(options: Namespace) -> None:
    folder = options.data / "jhmdb21"
    entries = list_index(folder, folder / "index.csv", "split", "split2", "split3")
    classes = sorted({entry.label for entry in entries})
    cache = open_cache(options, OBSERVE)
    inputs = {"whole frame": (cache.layout.parts, scene_clips(cache, entries))}
    if "default" in options.recipes:
        people = person_clips(cache, entries, read_boxes(folder, folder / "boxes.csv"))
        inputs["actor's box"] = cache.layout.person_parts, people
    print_heading()
    for name in options.recipes:
        for view, (parts, clips) in inputs.items():
            if name == "default" or view == "whole frame":  # the paper uses no boxes
                splits = list(jhmdb_splits(entries, clips))[: options.splits]
                title = f"{name}, {view}" if name == "default" else name
                print_row(title, Trainer(RECIPES[name], parts, classes, OBSERVE), splits)
