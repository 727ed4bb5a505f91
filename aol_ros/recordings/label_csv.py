"""Labels as a table with one row per person and frame."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from aol_ros.action.types import UNDECIDED
from aol_ros.pipeline import Labelled, Result
from aol_ros.recordings.tables import as_text

COLUMNS = ("frame", "id", "label", "confidence", "crossing")


def writing_labels(path: Path, results: Iterable[Result]) -> Iterator[Result]:
    """Passes the results on, and writes the labels among them."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer, held = csv.writer(file), None
        writer.writerow(COLUMNS)
        for result in results:
            if isinstance(result, Labelled):
                # Where boxes and depth share a frame, the later answer has used both.
                if held and held.people.number != result.people.number:
                    writer.writerows(_rows(held))
                held = result
            yield result
        if held:
            writer.writerows(_rows(held))


def _rows(answer: Labelled) -> Iterator[tuple[object, ...]]:
    for each in answer.labels:
        odds = f"{each.confidence:.3f}", f"{each.crossing:.3f}"
        yield answer.people.number, as_text(each.id), each.label or UNDECIDED, *odds
