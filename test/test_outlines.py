"""Boxes as planes, and what a camera can see, checked against pinhole geometry."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.people.ranging.outlines import Outlines
from aol_ros.people.ranging.view import OCCLUDED, RING_HEIGHTS, RING_RADII

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
MATRIX = np.array([[500.0, 0, 320], [0, 400, 240], [0, 0, 1]])
LENS, ABOVE = Lens("camera", ImageSize(640, 480), MATRIX), 1.2
LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # from the optical frame to the base frame
boxes = st.tuples(st.floats(100, 540), st.floats(140, 340), st.floats(5, 150), st.floats(20, 250))
pitches = st.floats(-0.5, 0.5)


def outline(box, lens=LENS, rotation=LEVEL, above=ABOVE):
    return Outlines.of(np.array(box, float).reshape(-1, 4), lens, rotation, above)


def mounted(pitch, yaw=0.0, roll=0.0):
    """A positive pitch looks down."""
    return Rotation.from_euler("xyz", (roll, pitch, yaw)).as_matrix() @ LEVEL


def between(left, top, right, bottom):
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def box_of(body, rotation=LEVEL, above=ABOVE):
    """The box around the pixels of a body's rings. A body is x, y, bottom, top and radius."""
    x, y, bottom, top, radius = body
    rings = x + 1j * y + radius * RING_RADII * np.exp(2j * np.pi * np.arange(720) / 720)[:, None]
    rises = np.broadcast_to(bottom + (top - bottom) * RING_HEIGHTS - above, rings.shape)
    pixels = np.stack([rings.real, rings.imag, rises], -1).reshape(-1, 3) @ rotation @ MATRIX.T
    pixels = (pixels[:, :2] / pixels[:, 2:]).clip(0, LENS.size)
    return between(*pixels.min(axis=0), *pixels.max(axis=0))


def upright(outlines):
    return outlines.normals[outlines.upright_order]


def visibility(place, top=np.nan, others=(), above=ABOVE):
    view = outline([], above=above).view
    return view.visibility(np.array([place], float), np.array([top]), np.reshape(others, (-1, 2)))


def test_a_level_camera_measures_by_similar_triangles():
    # At a depth of 8 m, the box is 3 m left, 0.8 m wide, and from 1.2 m below to 0.6 m above.
    normals = np.array([(0.6, 0, -8), (-2.6, 8, 0), (1.2, 0, 8), (3.4, -8, 0)])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert outline((320 - 187.5, 255, 50, 90)).normals[0] == pytest.approx(normals)


@pytest.mark.parametrize("place", [(4, 0), (8, 3), (30, -10)])
def test_an_adults_rough_position_is_within_a_tenth_of_the_range(place):
    (found,) = outline(box_of((*place, 0, 1.75, 0.25))).rough_positions
    assert found == pytest.approx(place, abs=0.1 * np.hypot(*place))


@seeded
@given(st.floats(0, np.pi / 2), st.floats(-np.pi, np.pi), st.floats(5, 30), st.floats(1, 2))
def test_a_body_touches_every_edge_of_its_box_at_any_mounting(pitch, roll, distance, height):
    rotation, above = mounted(pitch, roll=roll), 1 + distance * np.sin(pitch)
    body = np.array([distance * np.cos(pitch), 0.4, 0.1, 0.1 + height, 0.25])
    found = outline(box_of(body, rotation, above), rotation=rotation, above=above)
    matrix, target, beyond = found.equations(np.array([0]), body[None])
    assert matrix @ body == pytest.approx(target, abs=1e-4)
    assert not beyond.any()


def test_an_equation_tells_how_far_a_body_is_inside_its_edge():
    body = np.array([8, 0, 0, 1.75, 0.25])
    matrix, target, _ = outline(between(270, 190, 345, 320)).equations(np.array([0]), body[None])
    # The edges are 1 m above, 0.4 m right, 1.6 m below and 0.8 m left of the axis at that depth.
    angles = np.arctan(np.array([1, 0.4, 1.6, 0.8]) / 8)
    gaps = np.array([1 - 0.55, 0.4, 1.6 - ABOVE, 0.8]) * np.cos(angles)
    reaches = 0.25 * np.array([0.1 * np.sin(angles[0]), 1, 0.6 * np.sin(angles[2]), 1])
    assert (matrix @ body - target)[0] == pytest.approx(gaps - reaches)


@pytest.mark.parametrize(("outside", "doubt"), [(-0.1, 0), (0, 0.08), (0.1, 0.18)])
def test_a_head_beyond_the_side_of_the_image_leaves_its_edge_in_doubt(outside, doubt):
    body = np.array([5, 5 * 0.64 + outside * np.hypot(1, 0.64), 0, 1.75, 0.25])
    _, _, beyond = outline(box_of(body)).equations(np.array([0]), body[None], placed=True)
    assert beyond[0] == pytest.approx([doubt, 0, doubt, 0])


def test_an_edge_is_off_by_25_mm_nearby_and_by_one_and_a_half_pixels_far_away():
    found = outline([(320, 240, 40, 400), (320, 240, 1, 4)])
    assert found.noise[0] == pytest.approx(0.025, rel=0.05)
    assert found.noise[1] / found.distances[1] * 400 == pytest.approx(1.5, rel=0.01)


@seeded
@given(boxes, pitches, st.integers(2, 8), st.integers(2, 8))
def test_scaling_the_image_and_its_calibration_alike_changes_no_plane(box, pitch, x, y):
    lens = Lens("camera", ImageSize(160 * x, 120 * y), np.diag([x / 4, y / 4, 1]) @ MATRIX)
    scaled = outline(np.multiply(box, (x, y, x, y)) / 4, lens, mounted(pitch))
    expected = outline(box, LENS, mounted(pitch))
    assert scaled.normals == pytest.approx(expected.normals, abs=1e-9)
    assert scaled.rough_positions == pytest.approx(expected.rough_positions, abs=1e-9)
    assert not scaled.cut.any()


@seeded
@given(boxes, pitches, st.floats(-2, 2))
def test_panning_the_camera_changes_only_the_bearing(box, pitch, yaw):
    ahead, panned = outline(box, LENS, mounted(pitch)), outline(box, LENS, mounted(pitch, yaw))
    turn = Rotation.from_euler("z", yaw).as_matrix().T
    assert panned.normals == pytest.approx(ahead.normals @ turn, abs=1e-9)
    assert panned.rough_positions == pytest.approx(ahead.rough_positions @ turn[:2, :2], abs=1e-9)


@seeded
@given(boxes | st.just(between(0, 100, 90, 480)), pitches)
def test_a_camera_on_its_side_or_upside_down_finds_the_same_head_and_feet(box, pitch):
    lens, rotation = LENS, mounted(pitch)
    expected = outline(box, lens, rotation)
    for _ in range(3):  # turn the image clockwise by a quarter each time
        (x, y, wide, tall), (columns, rows), (fx, fy, _) = box, lens.size, lens.matrix.diagonal()
        matrix = np.array([[fy, 0, rows / 2], [0, fx, columns / 2], [0, 0, 1]])
        box, lens = (rows - y, x, tall, wide), Lens("camera", ImageSize(rows, columns), matrix)
        rotation = rotation @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
        found = outline(box, lens, rotation)
        assert upright(found) == pytest.approx(upright(expected), abs=1e-9)
        assert (found.head_cut, found.feet_cut) == (expected.head_cut, expected.feet_cut)


@pytest.mark.parametrize(
    ("edges", "cut"),
    [
        pytest.param((17, 13, 623, 467), [], id="clear of the border"),
        pytest.param((100, 11, 200, 300), ["head"], id="just short of the top"),
        pytest.param((100, 100, 200, 483), ["feet"], id="just past the bottom"),
        pytest.param((15, 100, 200, 300), ["side"], id="left"),
        pytest.param((500, 0, 640, 480), ["head", "feet", "side"], id="three edges"),
        pytest.param((-6, -5, 200, 485), [], id="a detector that guesses the rest"),
    ],
)
def test_an_edge_is_cut_only_at_the_images_border(edges, cut):
    found = outline(between(*edges))
    assert [part for part in ("head", "feet", "side") if getattr(found, f"{part}_cut")] == cut


@pytest.mark.parametrize(
    ("edges", "nearest"),
    [
        pytest.param((300, 160, 340, 320), 0.6 * 0.5 * 500 / 40, id="by its width"),
        pytest.param((300, 220, 340, 260), 0.12 * 1.75 * 400 / 40, id="perhaps only a head"),
    ],
)
def test_nobody_is_so_near_that_their_box_would_be_larger(edges, nearest):
    assert outline(between(*edges)).nearest(np.array([0.25])) == pytest.approx([nearest], rel=0.06)


def test_nobody_is_so_far_that_they_would_be_a_giant_or_their_feet_would_show():
    found = outline([between(300, 160, 340, 320), between(300, 400, 340, 480)])
    assert found.farthest(height_known=True)[0] == pytest.approx(2.4 * 400 / 160, rel=0.02)
    assert found.farthest(height_known=True)[1] == pytest.approx(1.3 * ABOVE * 400 / 240)
    assert found.farthest(height_known=False)[1] > 2.4 * 400 / 80


@pytest.mark.parametrize(
    ("left", "y", "miss"), [(320, -0.5, -0.5), (320, 2, 2), (320, -6, 1.207), (0, 20, 0)]
)
def test_a_point_misses_a_box_by_its_distance_from_a_side_that_is_not_cut(left, y, miss):
    found = outline(between(left, 100, 570, 300))  # its right edge is at y = -x / 2
    assert found.misses(np.array([(9.3, y, 1)])) == pytest.approx([miss], abs=0.01)


@seeded
@given(st.floats(1, 20), st.floats(-15, 15), pitches, st.floats(-np.pi, np.pi))
def test_a_ring_is_inside_the_borders_if_its_pixel_is_in_the_image(x, y, pitch, roll):
    rotation = mounted(pitch, roll=roll)
    pixels = np.array([(x, y, 1.8 * h - ABOVE) for h in RING_HEIGHTS]) @ rotation @ MATRIX.T
    (margins,) = outline([], rotation=rotation).view.margins(np.array([(x, y, 0, 1.8, 0)]))
    assume(abs(margins).min() > 1e-6)
    columns, rows, depths = pixels.T
    inside = [rows > 0, columns < 640 * depths, rows < 480 * depths, columns > 0]
    assert ((margins > 0) == inside).all()


@pytest.mark.parametrize(
    ("place", "top", "above", "expected"),
    [
        pytest.param((5, 3), np.nan, 1.2, 1, id="17 cm inside the side"),
        pytest.param((5, 3.1), np.nan, 1.2, 0, id="8 cm inside the side"),
        pytest.param((-5, 0), np.nan, 1.2, 0, id="behind"),
        pytest.param((1.1, 0), 1.75, 1.4, 1, id="head and shoulders"),
        pytest.param((2, 0), 1.75, 3, 0, id="under a high camera"),
        pytest.param((0.95, 0), 0.6, 0.3, 0, id="too close"),
        pytest.param((1.5, 0), 1.75, 1.2, 1, id="standing"),
        pytest.param((1.5, 0), 0.4, 1.2, 0, id="lying below the image"),
    ],
)
def test_someone_is_visible_if_enough_of_them_is_well_inside_the_image(place, top, above, expected):
    assert visibility(place, top, above=above) == [expected]


@pytest.mark.parametrize(
    ("other", "expected"), [((3, 1.7), OCCLUDED), ((3, 1.9), 1), ((9, 4.5), 1), ((-2, -1), 1)]
)
def test_only_someone_on_the_line_of_sight_hides_another(other, expected):
    assert visibility((6, 3), others=[other]) == [expected]


def test_a_place_two_metres_outside_the_view_is_far_from_it():
    places = np.array([(5, 0), (5, 3.2 + 2.3), (5, 3.2 + 2.5), (-6, 0)])  # 2 m is 2.37 m along y
    assert outline([]).view.is_far_from(places).tolist() == [False, False, True, True]
