import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from helpers import CAMERA, SIZE, aol, refusal, swaying

from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.shots import Shot

ODD = "<img src=x onerror=alert(1)>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=pytest.fail)


def test_the_table_and_the_self_contained_report_show_that_adaptation_helped(tmp_path):
    people = (replace(swaying(1 + t / 10), ids=(ODD, "b", "c", "d")) for t in range(100))
    write_bag(tmp_path / "<b>bag", map(Shot, people), SIZE)
    write_bag(tmp_path / "brief", [Shot(swaying(1))], SIZE)
    result = aol("evaluate", "<b>bag", "brief", "--json", "verdict.json", cwd=tmp_path)
    table = result.stdout
    frozen, _, adapted, _, kalman = map(float, re.search(r"\n<b>bag.*", table)[0].split()[3:8])
    assert adapted < kalman
    assert adapted < 0.8 * frozen
    assert "not achievable live" in table

    page = Page(tmp_path / "aol_report.html")
    assert all(text in page.text for text in (ODD, "<b>bag", "B-AOL", "not achievable live"))
    assert all(link.startswith(("data:image/svg", "#")) for link in page.links)
    assert f"{adapted:.2f}" in page.text

    # However plain the gain, four people for ten seconds prove nothing.
    assert table.startswith("Verdict on 2 recordings together (people: 4, samples: 324)\n")
    assert table.splitlines()[1] == "  Did learning help? Too short to tell."
    assert "Record about 3 times as much" in page.text
    summary = strict_json(tmp_path / "verdict.json")
    scored, brief = summary["recordings"]
    assert summary["overall"]["learning"]["ratio"] == pytest.approx(adapted / frozen, abs=0.005)
    assert scored["kalman"]["ratio"] == pytest.approx(adapted / kalman, abs=0.005)
    assert (scored["kalman"]["verdict"], scored["kalman"]["interval"]) == ("too_short", None)
    assert (brief["samples"], brief["ellipses"]["verdict"], brief["errors"]) == (0, "too_short", {})
    assert f"brief: {brief['remarks'][0]}" in result.stderr
    assert brief["remarks"][0] in page.text


def test_a_verdict_in_metres_goes_against_aol_where_it_should(tmp_path):
    """People who drift on exactly straight lines are a Kalman filter's own model."""
    rng = np.random.default_rng(0)
    rows = [
        f"{6 * person + n} {person} {9 * person + vx * n} {vy * n}\n"
        for person, (vx, vy) in enumerate(rng.normal(0, 0.5, (20, 2)))
        for n in range(3 if person == 19 else 12)
    ]
    (tmp_path / "rows.txt").write_text("".join(rows))
    options = "--ground", "--fps", 1.25, "--frozen", "--fixed-frame", "map", "--json", "v.json"
    result = aol("evaluate", "rows.txt", *options, cwd=tmp_path)
    summary = strict_json(tmp_path / "v.json")
    (recording,), overall = summary["recordings"], summary["overall"]
    assert (summary["format"], summary["unit"], summary["horizon_s"]) == (1, "m", 3.2)
    assert (overall["people"], overall["samples"], recording["people_not_scored"]) == (19, 114, 1)
    assert (overall["learning"]["verdict"], overall["kalman"]["verdict"]) == (
        "not_learned",
        "worse",
    )
    assert recording["errors"]["kalman"] < 1e-3 < recording["errors"]["closest"]
    assert "Kalman filter? No, it is worse." in result.stdout
    assert "rows.txt: 1 of 20 people are not scored" in result.stderr
    assert "Seen from above" in Page(tmp_path / "aol_report.html").text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--ground-weights", "x"), "--ground-weights has no use without --ground"),
        (("--person-height", "1.6"), "--person-height has no use without --ground"),
        (("--ground", "--history", "1"), "--history has no use with --ground"),
        (("--json", "aol_report.html"), "need a file each"),
        (("./a.txt",), "is given twice"),
    ],
)
def test_options_that_would_mislead_are_refused(tmp_path, options, cause):
    assert cause in refusal("evaluate", "a.txt", *options, cwd=tmp_path)


def test_a_recording_too_short_to_score_is_refused(tmp_path):
    (tmp_path / "short.csv").write_text("1,1,9,9,9,9\n2,1,9,9,9,9\n")
    assert "short.csv: nobody is tracked" in refusal("evaluate", "short.csv", *CAMERA, cwd=tmp_path)
    assert not (tmp_path / "aol_report.html").exists()
