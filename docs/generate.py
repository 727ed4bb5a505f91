"""Rewrites the files that repeat the settings' declarations: ./run python docs/generate.py"""

import json
from pathlib import Path

from aol_ros.nodes.settings import PARAMETERS
from aol_ros.settings import Setting

ROOT = Path(__file__).resolve().parents[1]
PARAMS_INTRO = """\
# Every parameter at its default. Copy this file, edit it, and launch with params_file:=<copy>.
# The /** makes it apply in any namespace.
"""
PAGE_INTRO = """\
# Parameters

Set them in a copy of [`config/params.yaml`](../config/params.yaml), or with
`--ros-args -p name:=value`. They are read at start-up. `aol predict` takes the predictor's as
options, such as `--pool-size 5`. This page is written by `docs/generate.py`.
"""


def declared(node: str) -> list[Setting]:
    return [item for kind in PARAMETERS[node] for item in kind.declared()]


def params_file() -> str:
    lines = [PARAMS_INTRO]
    for node in PARAMETERS:
        lines.append(f"/**/{node}:\n  ros__parameters:")
        for item in declared(node):
            lines.append(f"    # {item.description}{item.range and '; '}{item.range}")
            lines.append(f"    {item.name}: {json.dumps(item.default)}")
        lines.append("")
    return "\n".join(lines)


def page() -> str:
    lines = [PAGE_INTRO]
    for node in PARAMETERS:
        lines.append(f"## {node}\n\n| Name | Default | Range | Meaning |\n|---|---|---|---|")
        lines += [
            f"| `{item.name}` | `{json.dumps(item.default)}` | {item.range} | {item.description} |"
            for item in declared(node)
        ]
        lines.append("")
    return "\n".join(lines)


GENERATED = {ROOT / "config/params.yaml": params_file, ROOT / "docs/parameters.md": page}

if __name__ == "__main__":
    for path, text in GENERATED.items():
        path.write_text(text(), encoding="utf-8")
