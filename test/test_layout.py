"""What import-linter cannot see."""

import ast
import re
from collections import Counter
from pathlib import Path

from helpers import swaying
from ros_helpers import KNOWN_SIZE, Exchange

SOURCE = Path(__file__).parents[1] / "aol_ros"


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in SOURCE.rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_running_predictor_has_imported_no_offline_code(probe, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    node = Exchange(probe, fresh=True, **KNOWN_SIZE)
    assert [len(node.ask(swaying(1 + t / 10)).predictions) for t in range(3)] == [0, 4, 4]
    folders = set(re.findall(r"\| +aol_ros\.(\w+)", probe.log))
    assert "pipeline" in folders
    assert not folders & {"recordings", "simulation", "evaluation", "live", "benchmarks"}
