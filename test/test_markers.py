"""What RViz is given to draw. The node's side is in test_visualizer_node.py."""

from dataclasses import replace

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from robots import Robot
from ros_helpers import header
from visualization_msgs.msg import Marker

from aol_ros.display.robot_view import RANGE_M, find_robot
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.messages.markers.canvas import MarkerCanvas
from aol_ros.messages.markers.costs import draw_costs
from aol_ros.messages.markers.people import PeopleMarkers
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground.windows import AHEAD_S

ODOM = Ground("odom")
ODDS = [0.6, 0.25, 0.1, 0.05]


def walkers(unseen=(), **places):
    """Each walks along y at 1 m/s, with futures that fan out."""
    now = np.reshape(list(places.values()), (-1, 2)).astype(float)
    steps = np.array([(0, 1), (1, 0), (-1, 0), (0, -1)])[:, None] * AHEAD_S[:, None]
    paths = now[:, None, None] + steps
    spreads = np.broadcast_to([0.04, 0, 0.01], (*paths.shape[:3], 3))
    return Forecasts(
        tuple(places),
        [np.array([place - (0, 0.2), place]) for place in now],
        paths[:, 0],
        spreads[:, 0],
        member=0,
        training_rounds=0,
        unseen=np.array([1.5 * (name in unseen) for name in places]),
        several=Modes(np.tile(ODDS, (len(now), 1)), paths, spreads),
    )


class Screen:
    """Keeps and deletes markers as RViz does."""

    def __init__(self):
        self.canvas, self.shown = MarkerCanvas(), {}
        self.people = PeopleMarkers(self.canvas)

    def draw(self, forecasts, captions=(), statures=(), ground=ODOM):
        self.people.draw(forecasts, ground, np.zeros(2), dict(captions), dict(statures))
        return self.update()

    def update(self):
        markers = self.canvas.finish(header(1)).markers
        assert len({(m.ns, m.id) for m in markers}) == len(markers)
        for marker in markers:
            if marker.action == Marker.DELETE:
                del self.shown[marker.ns, marker.id]
            else:
                assert marker.lifetime.sec
                self.shown[marker.ns, marker.id] = marker
        return self

    def __getitem__(self, namespace):
        return [self.shown[key] for key in sorted(self.shown) if key[0] == namespace]


def xyz(point):
    return point.x, point.y, point.z


def test_a_person_keeps_their_id_and_leaves_nothing_behind():
    screen = Screen().draw(walkers(ann=(3, 0), bob=(9, 0)))
    bob, both = screen["people"][1].id, len(screen.shown)
    screen.draw(walkers(bob=(8, 0)))
    assert [(m.id, m.pose.position.x) for m in screen["people"]] == [(bob, 8)]
    assert len(screen.shown) == both / 2
    assert not screen.draw(walkers()).shown


def test_futures_are_drawn_by_their_odds():
    screen = Screen().draw(walkers(ann=(3, 0)))
    widths, opacities = np.transpose([(m.scale.x, m.color.a) for m in screen["futures"]])
    assert widths / widths[0] == pytest.approx(np.array(ODDS[:3]) / ODDS[0])
    assert (np.diff(opacities) < 0).all()
    assert xyz(screen["futures"][1].points[-1]) == pytest.approx((3 + AHEAD_S[-1], 0, 0), abs=0.06)
    assert [m.text for m in screen["odds"]] == ["60%", "25%"]
    assert screen["odds"][1].pose.position.x == pytest.approx(3 + AHEAD_S[-1])
    assert screen["forecast"][0].colors[0].a > 5 * screen["forecast"][0].colors[-1].a


def test_someone_unseen_is_a_ghost_until_they_are_seen_again():
    screen, said = Screen(), {"ann": "walking 90%"}
    for unseen, text in [((), "ann walking 90%"), (["ann"], "ann unseen 1.5 s")] * 2:
        screen.draw(walkers(unseen, ann=(3, 0)), said)
        assert screen["labels"][0].text == text
        assert (screen["people"][0].color.a < 0.5) == bool(unseen)


def test_in_a_group_only_the_nearest_has_a_full_label():
    forecasts = walkers(ann=(4, 0), bob=(3, 0), cy=(9, 0))
    labels = Screen().draw(forecasts, dict.fromkeys(forecasts.ids, "walking 90%"))["labels"]
    assert [m.text for m in labels] == ["ann", "bob walking 90%", "cy walking 90%"]
    assert all(0 < m.scale.x < m.scale.z for m in labels)  # or RViz's spaces are a metre wide


@pytest.mark.parametrize(("stature", "height"), [(1.2, 1.2), (np.nan, 1.7)])
def test_a_person_stands_on_the_ground_in_a_cameras_axes_too(stature, height):
    ground = Ground("camera", optical=True, level=-1.0)
    (body,) = Screen().draw(walkers(ann=(3, 2)), (), {"ann": stature}, ground)["people"]
    assert xyz(body.pose.position) == pytest.approx((-2, 1 - height / 2, 3))
    assert body.scale.z == height


def test_the_contours_of_a_cone_of_costs_are_circles_around_its_peak():
    y, x = (np.indices((60, 80)) + 0.5) * 0.1
    cells = (100 - 50 * np.hypot(x - 5, y - 3)).clip(0, 97).round().astype(int)
    grid = OccupancyGrid(data=cells.ravel().tolist())
    grid.info.height, grid.info.width, grid.info.resolution = *cells.shape, 0.1
    grid.info.origin.position.x = -2.0
    screen = Screen()
    draw_costs(screen.canvas, grid)
    for line, radius in zip(screen.update()["costs"], (1.5, 1, 0.5), strict=True):
        radii = [np.hypot(point.x - 3, point.y - 3) for point in line.points]
        assert radii == pytest.approx([radius] * len(radii), abs=0.04)
    draw_costs(screen.canvas, OccupancyGrid())
    assert not screen.update().shown


def view_of(robot, ground=ODOM, links=slice(None)):
    shot, transforms = robot.shot(1, (5, 2, np.pi / 2)), TransformBuffer()
    for link in shot.transforms[links]:
        transforms.add(link)
    return find_robot(transforms, [robot.lens], ground, 10**9)


def test_the_view_begins_where_the_bottom_of_the_image_meets_the_ground():
    robot = Robot(camera_height=1.2)
    view, (_, focal, middle) = view_of(robot), robot.lens.matrix[1]
    assert (view.robot.shift, view.robot.turn) == pytest.approx((5 + 2j, 1j))
    assert view.cameras[0].place == pytest.approx((5, 2, 1.2))
    ahead = view.cameras[0].seen[:, 1] - 2
    assert ahead.min() == pytest.approx(1.2 * focal / (robot.lens.size.height - middle))
    assert ahead.max() == pytest.approx(RANGE_M, abs=0.1)


def test_a_camera_that_looks_down_sees_the_ground_around_itself():
    seen = view_of(Robot(camera_height=3, pitch=np.pi / 2)).cameras[0].seen
    assert seen.mean(axis=0) == pytest.approx((5, 2), abs=0.2)
    assert np.linalg.norm(seen - (5, 2), axis=1).max() < 6


def test_a_camera_is_drawn_only_where_tf_puts_it():
    robot = Robot()
    assert view_of(robot, links=slice(0))[:2] == (None, [])
    mount = robot.shot(1).transforms[1]
    on_base = view_of(robot, replace(ODOM, frame=mount.parent), links=slice(1, 2))
    assert on_base.cameras[0].place == pytest.approx((0, 0, robot.camera_height))


def test_the_robot_is_found_without_a_camera():
    transforms = TransformBuffer()
    assert find_robot(transforms, [], ODOM, 10**9).robot is None
    transforms.add(Robot().shot(1, (5, 2, 0)).transforms[0])
    assert find_robot(transforms, [], ODOM, 10**9).robot.shift == pytest.approx(5 + 2j)
