"""What the shipped Nav2 parameters must keep to. docs/nav2.md has what real Nav2 did with them."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from aol_ros.benchmarks.navigation.readings import SLOWDOWN, ZONE_AHEAD_M, ZONE_ASIDE_M
from aol_ros.obstacles.costs import SLACK
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.people.settings import GroundSettings

CONFIG = Path(__file__).parents[1] / "config"
NEWER, HUMBLE = (
    yaml.safe_load((CONFIG / f).read_text()) for f in ("nav2.yaml", "nav2_humble.yaml")
)
MONITOR = NEWER["collision_monitor"]["ros__parameters"]


def leaves(tree):
    for key, value in tree.items():
        yield from leaves(value) if isinstance(value, dict) else [(key, value)]


def zone_at(speed):
    """The corners of the first polygon whose range has this speed, as Nav2 chooses it."""
    zone = MONITOR["ForecastSlowdown"]
    parts = (zone[name] for name in zone["velocity_polygons"])
    part = next(each for each in parts if each["linear_min"] <= speed <= each["linear_max"])
    return np.array(json.loads(part["points"]))


def test_every_topic_is_relative():
    topics = [value for key, value in [*leaves(NEWER), *leaves(HUMBLE)] if key.endswith("topic")]
    assert {"forecast_grid", "forecast_cloud"} <= set(topics)
    assert [topic for topic in topics if topic.startswith("/")] == []


def test_only_a_slowdown_reads_the_forecasts():
    readers = [
        name for name in MONITOR["polygons"] if "forecasts" in MONITOR[name]["sources_names"]
    ]
    assert [MONITOR[name]["action_type"] for name in readers] == ["slowdown"]
    assert "collision_monitor" not in HUMBLE


@pytest.mark.parametrize("speed", [-20, -0.3, 0])
def test_reversing_and_turning_on_the_spot_have_no_zone(speed):
    assert np.ptp(zone_at(speed), axis=0).tolist() == [0, 0]


@pytest.mark.parametrize("speed", [0.05, 0.5, 20])
def test_the_zone_lies_ahead_and_is_the_one_that_the_benchmark_drives_with(speed):
    corners, (near, far) = zone_at(speed), ZONE_AHEAD_M
    assert corners.min(axis=0).tolist() == [near, -ZONE_ASIDE_M]
    assert corners.max(axis=0).tolist() == [far, ZONE_ASIDE_M]
    assert MONITOR["ForecastSlowdown"]["slowdown_ratio"] == SLOWDOWN


def test_both_costmaps_are_alike_and_lie_within_the_grid_wherever_that_is():
    assert NEWER["local_costmap"] == HUMBLE["local_costmap"]
    costmap, grid = NEWER["local_costmap"]["local_costmap"]["ros__parameters"], ObstacleSettings()
    reach = grid.grid_cells * grid.grid_resolution * (1 / 2 - SLACK)
    assert max(costmap["width"], costmap["height"]) / 2 <= reach
    assert costmap["global_frame"] == GroundSettings.fixed_frame
