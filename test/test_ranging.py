"""Bodies from boxes, for people whose places, heights and postures are known."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from robots import Robot
from scipy.spatial.transform import Rotation
from test_outlines import ABOVE, between, box_of, mounted, outline

from aol_ros.geometry.transforms import Transform
from aol_ros.people.people import People
from aol_ros.people.ranging.fitting import FLOATING, LEGS_HIDDEN, LOWERED, UPRIGHT
from aol_ros.people.ranging.ranger import Ranger
from aol_ros.people.ranging.terrain import FLOOR, SLOTS, GroundPrior, Terrain
from aol_ros.people.settings import GroundSettings
from aol_ros.people.table import BLANK
from aol_ros.pipeline import Pipeline

seeded = settings(max_examples=12, derandomize=True, deadline=None, database=None)
MEAN, RADIUS = 1.75, 0.27
ANY_LEVEL = GroundPrior(1e3, 0, 0, 0, 0)  # ground so uncertain that it tells nothing about heights
TIMES = np.arange(30) / 10


def body(x, y=0.0, top=MEAN, bottom=0.0, radius=RADIUS):
    return x, y, bottom, top, radius


class Scene:
    """A ranger and its rows of the table. Everyone is predicted to stay where they were."""

    def __init__(self, count=1, above=ABOVE, pitch=0.0, roll=0.0, ground=None):
        self.ranger, self.people = Ranger(above, MEAN), BLANK.repeat(count)
        if ground:
            self.ranger.terrain = Terrain([ground], MEAN)
        self.mount = {"rotation": mounted(pitch, roll=roll), "above": above}

    def show(self, *bodies, frames=1, fps=10):
        return self.show_boxes([box_of(each, **self.mount) for each in bodies], frames, fps)

    def show_boxes(self, boxes, frames=1, fps=10):
        people, outlines = self.people, outline(boxes, **self.mount)
        spreads = np.tile(0.1**2 * np.eye(2), (len(people), 1, 1))
        for _ in range(frames):
            people["sightings"] += 1
            seen = self.ranger.measure(people, outlines, people["state"][:, :2], spreads, 1 / fps)
            people["state"][:, :2] = seen.offsets
            self.ranger.learn(people, seen, seen.offsets, people["slot"], 1 / fps)
        return seen


def track(shots, *links, **settings):
    inputs = [*links, *(each for shot in shots for each in shot.inputs())]
    return list(Pipeline(ground=GroundSettings(**settings)).run(inputs, People))


def paths(frames):
    """The first person's measured positions, and the same without the corrections, as x + iy."""
    found = [people.measurements for people in frames]
    points, corrections = (np.array([(f.points[0], f.corrections[0]) for f in found]) @ (1, 1j)).T
    return points, points - corrections


def standing(place, height=MEAN):
    return place.real, place.imag, height


@seeded
@given(st.floats(0, 1.2), st.floats(-np.pi, np.pi), st.floats(4, 30))
def test_the_mean_body_is_placed_exactly_from_the_first_frame_at_any_mounting(pitch, roll, away):
    truth = body(away * np.cos(pitch), 0.4)
    seen = Scene(1, 1 + away * np.sin(pitch), pitch, roll).show(truth)
    assert seen.hypotheses == [UPRIGHT]
    assert seen.fits.bodies[UPRIGHT, 0] == pytest.approx(truth, abs=0.01)
    assert seen.offsets[0] == pytest.approx(truth[:2], abs=0.01)
    assert not seen.revisions.any()


@pytest.mark.parametrize("height", [1.1, 1.6, 2])
def test_the_floating_fit_is_the_body_scaled_about_the_camera_to_the_mean_height(height):
    scale = MEAN / height
    seen = Scene().show(body(8, 2, height, radius=RADIUS / scale))
    bottom = ABOVE * (1 - scale)
    expected = body(8 * scale, 2 * scale, bottom + MEAN, bottom)
    assert seen.fits.bodies[FLOATING, 0] == pytest.approx(expected, abs=0.01)


def test_the_ranges_errors_are_the_edges_and_the_heights_scaled_by_the_range():
    seen = Scene(ground=ANY_LEVEL).show(body(18), frames=2)
    edge = np.hypot(0.025, 1.5 * 18 / 400)
    # The range rests on the difference of two edges, and the bearing on the mean of two.
    expected = np.array([18 * np.sqrt(2) * edge / MEAN, edge / np.sqrt(2)])
    assert np.sqrt(seen.noise[0].diagonal()) == pytest.approx(expected, rel=0.1)
    assert seen.biases == pytest.approx([np.hypot(0.03, 0.05)], rel=0.02)


def test_nobody_is_placed_beyond_200_m():
    (offset,) = Scene().show(body(400, 50)).offsets
    assert offset == pytest.approx(200 * np.array([400, 50]) / np.hypot(400, 50), rel=1e-3)


@pytest.mark.parametrize("height", [1.1, 1.55, 1.95])
def test_on_a_floor_children_and_adults_get_their_own_height_and_radius(height):
    scene = Scene(ground=FLOOR)
    seen = scene.show(body(5, 1, height, radius=0.14 * height), frames=30)
    assert seen.offsets[0] == pytest.approx((5, 1), rel=0.01)
    assert scene.people["height"] == pytest.approx([height], rel=0.01)
    assert scene.people["radius"] == pytest.approx([0.14 * height], abs=0.005)


@pytest.mark.parametrize("fps", [5, 30])
def test_someone_who_sits_down_and_gets_up_keeps_their_place_and_height(fps):
    scene = Scene()
    for top, hypothesis in [(MEAN, UPRIGHT), (1.2, LOWERED), (MEAN, UPRIGHT)]:
        seen = scene.show(body(4, 1, top), frames=fps, fps=fps)
        assert seen.hypotheses == [hypothesis]
        assert seen.offsets[0] == pytest.approx((4, 1), abs=0.05)
        assert scene.people[["top", "height"]].item() == pytest.approx((top, MEAN), abs=0.03)


def test_someone_whose_legs_are_hidden_keeps_their_place_and_height():
    scene, (x, y, wide, tall) = Scene(), box_of(body(4))
    scene.show(body(4), frames=10)
    seen = scene.show_boxes([between(x - wide / 2, y - tall / 2, x + wide / 2, 290)], frames=10)
    assert seen.hypotheses == [LEGS_HIDDEN]
    assert seen.offsets[0] == pytest.approx((4, 0), abs=0.15)
    assert scene.people["height"] == pytest.approx([MEAN], abs=0.01)


def test_a_box_that_shrinks_because_someone_walks_away_is_no_change_of_posture():
    scene = Scene()
    for x in 3 + 1.5 * TIMES:
        seen = scene.show(body(x))
        assert seen.hypotheses == [UPRIGHT]
        assert seen.offsets[0] == pytest.approx((x, 0), abs=0.02)


def test_someone_first_seen_sitting_is_measured_again_when_they_get_up():
    scene = Scene()
    scene.show(body(4, top=1.25), frames=10)
    seen = scene.show(body(4), frames=10)
    assert seen.offsets[0] == pytest.approx((4, 0), abs=0.15)
    assert scene.people["height"] == pytest.approx([MEAN], abs=0.05)


def test_someone_first_seen_lying_down_gets_no_height():
    scene = Scene(ground=FLOOR)
    seen = scene.show(body(4, top=0.4), frames=10)
    assert seen.offsets[0] == pytest.approx((4, 0), abs=0.3)
    assert np.isnan(scene.people["height"]).all()


@pytest.mark.parametrize(("above", "cut"), [(1.2, "feet_cut"), (0.3, "head_cut")])
def test_someone_who_comes_too_close_to_fit_in_the_image_is_still_placed(above, cut):
    scene = Scene(above=above)
    for x in np.linspace(4, 1.3, 28):
        assert scene.show(body(x)).offsets[0] == pytest.approx((x, 0), abs=0.1)
    assert scene.people[cut].all()


def test_feet_below_the_image_limit_how_far_away_a_small_box_is():
    (offset,) = Scene().show(body(1.8, top=1, radius=0.15)).offsets
    assert 1 < offset[0] < ABOVE * 400 / 240 + RADIUS


def test_a_height_from_a_cut_box_is_only_assumed_until_a_whole_box_shows_it():
    scene = Scene(ground=FLOOR)
    scene.show(body(1.8, top=1.6), frames=10)
    assert scene.people["assumed"].all()
    scene.show(body(2.5, top=1.6), frames=10)
    assert not scene.people["assumed"].any()
    assert scene.people["height"] == pytest.approx([1.6], abs=0.02)


def test_when_the_slots_run_out_the_farthest_person_goes_without_and_is_still_placed():
    scene, bodies = Scene(SLOTS + 1), [body(12 - 0.3 * i) for i in range(SLOTS + 1)]
    seen = scene.show(*bodies, frames=3)
    assert scene.people["slot"][0] == -1
    assert sorted(scene.people["slot"][1:]) == list(range(SLOTS))
    assert seen.offsets == pytest.approx(np.array(bodies)[:, :2], abs=0.02)


@seeded
@given(st.permutations(range(4)), st.sampled_from([1, -1]))
def test_neither_the_order_of_the_boxes_nor_a_mirror_changes_a_position(order, side):
    bodies = np.array([body(1.6, 0.2), body(4, 2.5, 1.6), body(6, -1, 1.1), body(15, 3, 1.9)])
    expected = Scene(4).show(*bodies, frames=4).offsets[order] * (1, side)
    found = Scene(4).show(*bodies[order] * (1, side, 1, 1, 1), frames=4).offsets
    assert found == pytest.approx(expected)


def test_walking_is_not_corrected_away():
    truth = 9 - 2j + (0.8 + 0.9j) * TIMES
    shots = (
        Robot().shot(t, (t, 0, 0), ann=standing(at)) for t, at in zip(TIMES, truth, strict=True)
    )
    _, walked = paths(track(shots))
    assert walked - walked[0] == pytest.approx(truth - truth[0], abs=0.02)


def test_a_better_height_moves_a_person_without_counting_as_walking():
    points, walked = paths(track(Robot().shot(t, ann=(12, 2, 1.55)) for t in TIMES))
    assert abs(points[-1] - points[0]) > 0.15
    assert abs(points[-1] - (12 + 2j)) < abs(points[0] - (12 + 2j))
    assert walked == pytest.approx(walked[0], abs=0.01)


def test_someone_whose_range_is_biased_does_not_creep_along_with_the_camera():
    def shot(t):  # TF puts the camera on the ground, so nothing tells how tall anyone is
        links = Robot(0).shot(t, (t, 0, 0)).transforms
        return Robot(1).shot(t, (t, 0, 0), ann=(10, 0, 1.9))._replace(transforms=links)

    points, walked = paths(track(map(shot, TIMES))[9:])  # once their velocity is known
    assert points[-1] - points[0] == pytest.approx(2 * (1 - MEAN / 1.9), abs=0.01)
    assert walked == pytest.approx(walked[0], abs=0.005)


@seeded
@given(st.complex_numbers(min_magnitude=0.2, max_magnitude=50))
@example(-0.2j)  # nearly cancels the walker's step
def test_an_odometry_jump_moves_a_walker_without_counting_as_walking(jump):
    def walk(jump):
        shifts = ((t, jump * (t > 0.65)) for t in TIMES[:10])
        return track(
            Robot().shot(t, (by.real, by.imag, 0), ann=standing(8 + 1.4j * t + by))
            for t, by in shifts
        )

    expected, found = walk(0j), walk(jump)
    assert paths(found)[1] == pytest.approx(paths(expected)[1], abs=1e-6)
    assert (found[-1].positions - expected[-1].positions) @ (1, 1j) == pytest.approx([jump])


@pytest.mark.parametrize(("absence", "corrected"), [(1.4, True), (2.1, False)])
def test_a_body_is_remembered_through_a_short_absence_but_not_a_pause(absence, corrected):
    frames = track(Robot().shot(t, ann=(12, 0, 1.55)) for t in (0, 0.1, 0.1 + absence))
    assert frames[-1].measurements.corrections.any() == corrected


@seeded
@given(st.complex_numbers(max_magnitude=1e4), st.floats(-np.pi, np.pi))
def test_moving_or_turning_the_fixed_frame_moves_the_positions_and_nothing_else(shift, angle):
    odometry = np.eye(4)
    odometry[:3, :3] = Rotation.from_euler("z", angle).as_matrix()
    odometry[:2, 3] = shift.real, shift.imag
    shots = [
        Robot().shot(t, (t, 0, 0.2 * t), ann=(7, 1, 1.6), bob=(11, -1.3 * t, 1.6))
        for t in TIMES[:6]
    ]
    expected = track(shots)[-1].measurements
    link = Transform.of(0, "map", "odom", odometry, static=True)
    found = track(shots, link, fixed_frame="map")[-1].measurements
    turn = np.exp(1j * angle)
    assert found.points @ (1, 1j) - shift == pytest.approx(turn * (expected.points @ (1, 1j)))
    assert found.corrections @ (1, 1j) == pytest.approx(turn * (expected.corrections @ (1, 1j)))
    assert found.jitters == pytest.approx(expected.jitters)
    assert found.biases == pytest.approx(expected.biases)
