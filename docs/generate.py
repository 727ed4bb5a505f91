"""Rewrites the files that repeat the settings' declarations: ./run python docs/generate.py"""

import json
from pathlib import Path

from aol_ros.common.settings import Setting
from aol_ros.nodes.settings import PARAMETERS

ROOT = Path(__file__).resolve().parents[1]
PARAMS_INTRO = """\
# Every parameter at its default. Copy this file, edit it, and launch with params_file:=<copy>.
# The /** makes it apply in any namespace.
"""
PAGE_INTRO = """\
# Parameters

Set them in a copy of [`config/params.yaml`](../config/params.yaml) and launch with
`params_file:=<copy>`, or give a node `--ros-args -p name:=value`. Those marked *live* can be
changed while a node runs, and the others while it is unconfigured. `aol predict` takes most of the
predictor's as options, such as `--pool-size 5`, and the [Python API](python.md#settings) as
keywords. [How forecasting works](forecasting.md#terms) defines master, pool and member. This page
is written by `docs/generate.py`.
"""


def sections() -> dict[tuple[str, ...], list[Setting]]:
    """The settings, by the nodes that have them."""
    found: dict[tuple[str, ...], list[Setting]] = {}
    for kind in dict.fromkeys(kind for kinds in PARAMETERS.values() for kind in kinds):
        nodes = tuple(node for node, kinds in PARAMETERS.items() if kind in kinds)
        found.setdefault(nodes, []).extend(kind.declared())
    return found


def params_file() -> str:
    blocks: dict[str, list[Setting]] = {}
    for nodes, items in sections().items():
        blocks.setdefault("/**" if len(nodes) > 1 else f"/**/{nodes[0]}", []).extend(items)
    lines = [PARAMS_INTRO]
    for key, items in blocks.items():
        lines.append(f"{key}:\n  ros__parameters:")
        for item in items:
            lines.append(f"    # {item.description}{item.range and '; '}{item.range}")
            lines.append(f"    {item.name}: {json.dumps(item.default)}")
        lines.append("")
    return "\n".join(lines)


def page() -> str:
    lines = [PAGE_INTRO]
    for nodes, items in sections().items():
        title = "Every node" if len(nodes) == len(PARAMETERS) else ", ".join(nodes)
        lines.append(f"## {title}\n\n| Name | Default | Range | Live | Meaning |\n{'|---' * 5}|")
        for item in items:
            cells = [f"`{item.name}`", f"`{json.dumps(item.default)}`", item.range]
            lines.append(f"| {' | '.join([*cells, 'yes' * item.live, item.description])} |")
        lines.append("")
    return "\n".join(lines)


GENERATED = {ROOT / "config/params.yaml": params_file, ROOT / "docs/parameters.md": page}

if __name__ == "__main__":
    for path, text in GENERATED.items():
        path.write_text(text(), encoding="utf-8")
