"""Comparisons as one self-contained HTML page."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from aol_ros.evaluation import charts
from aol_ros.evaluation.comparison import ORACLE_NOTE, Comparison


def write_report(path: Path, comparisons: Sequence[Comparison]) -> None:
    loader = PackageLoader("aol_ros.evaluation", "")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(
        comparisons=comparisons, charts=charts, oracle_note=ORACLE_NOTE
    )
    path.write_text(page, encoding="utf-8", errors="replace")
