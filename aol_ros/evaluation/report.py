"""Evaluations as one self-contained HTML page, and as JSON for programs."""

import json
from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from aol_ros import __version__
from aol_ros.evaluation import charts
from aol_ros.evaluation.comparison import AOL, B_AOL, CLOSEST, FROZEN, KALMAN, LINE, ORACLE
from aol_ros.evaluation.verdict import ELLIPSES, HINDSIGHT, QUESTIONS, Evaluation, Verdict

JSON_FORMAT = 1  # raised when a key is removed or changes its meaning
JSON_NAMES = {
    LINE: "line",
    KALMAN: "kalman",
    FROZEN: "frozen",
    B_AOL: "b_aol",
    AOL: "aol",
    ORACLE: "oracle",
    CLOSEST: "closest",
}


def write_report(path: Path, overall: Verdict, evaluations: Sequence[Evaluation]) -> None:
    loader = PackageLoader("aol_ros.evaluation", "")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(
        overall=overall,
        evaluations=evaluations,
        first=next(each.comparison for each in evaluations if each.comparison),
        questions=QUESTIONS,
        hindsight=HINDSIGHT,
        charts=charts,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def write_json(path: Path, overall: Verdict, evaluations: Sequence[Evaluation]) -> None:
    first = next(each.comparison for each in evaluations if each.comparison)
    summary = {
        "format": JSON_FORMAT,
        "aol_version": __version__,
        "unit": first.unit,
        "horizon_s": round(float(first.ahead[-1]), 3),
        "overall": _verdict(overall),
        "recordings": [_recording(each) for each in evaluations],
    }
    path.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _verdict(verdict: Verdict) -> dict[str, Any]:
    findings = {
        key: {
            "verdict": each.verdict,
            "coverage" if key == ELLIPSES else "ratio": each.estimate and each.estimate.value,
            "interval": each.estimate and each.estimate.interval,
            "text": f"{each.answer} {each.evidence}",
        }
        for key, each in verdict.findings.items()
    }
    return findings | {"samples": verdict.samples, "people": verdict.people, "notes": verdict.notes}


def _recording(evaluation: Evaluation) -> dict[str, Any]:
    scored = evaluation.comparison
    errors = {JSON_NAMES[method]: scored.error(method) for method in scored.paths} if scored else {}
    return {
        "name": evaluation.name,
        **_verdict(evaluation.verdict),
        "people_not_scored": scored and scored.tracked - scored.people,
        "people_without_forecast": scored and scored.tracked - scored.answered,
        "samples_without_forecast": scored and scored.missing,
        "errors": {name: error if isfinite(error) else None for name, error in errors.items()},
        "remarks": evaluation.remarks,
    }
