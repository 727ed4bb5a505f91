import re
from dataclasses import replace
from html.parser import HTMLParser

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


def test_the_table_and_the_self_contained_report_show_that_adaptation_helped(tmp_path, street):
    people = (replace(swaying(1 + t / 10), ids=(ODD, "b", "c", "d")) for t in range(100))
    write_bag(tmp_path / "<b>bag", map(Shot, people), SIZE)
    table = aol(
        "evaluate", "<b>bag", street / "tracks.csv", *CAMERA[:2], "--size", SIZE, cwd=tmp_path
    ).stdout
    frozen, _, adapted, _ = map(float, re.search(r"<b>bag.*", table)[0].split()[3:7])
    assert adapted < 0.8 * frozen
    assert "not achievable live" in table

    page = Page(tmp_path / "aol_report.html")
    assert all(text in page.text for text in (ODD, "<b>bag", "tracks.csv", "not achievable live"))
    assert all(link.startswith(("data:image/svg", "#")) for link in page.links)
    assert f"{adapted:.2f}" in page.text


def test_a_recording_too_short_to_score_is_refused(tmp_path):
    (tmp_path / "short.csv").write_text("1,1,9,9,9,9\n2,1,9,9,9,9\n")
    assert "short.csv: nobody is tracked" in refusal("evaluate", "short.csv", *CAMERA, cwd=tmp_path)
    assert not (tmp_path / "aol_report.html").exists()
