"""Boxes as angles, checked against pinhole geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.people.outlines import Outlines

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
MATRIX = np.array([[500.0, 0, 320], [0, 400, 240], [0, 0, 1]])
LENS = Lens("camera", ImageSize(640, 480), MATRIX)
LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # from the optical frame to the base frame
boxes = st.tuples(st.floats(100, 540), st.floats(140, 340), st.floats(5, 150), st.floats(20, 250))
pitches = st.floats(-0.5, 0.5)


def outline(box, lens=LENS, rotation=LEVEL, width=0.55):
    return Outlines.of(
        np.array([box], float), lens, rotation, np.full(1, width), np.full(1, np.nan)
    )


def angles(outlines):
    return np.r_[outlines.head, outlines.feet, outlines.bearing, outlines.angular_width]


def mounted(pitch, yaw=0.0):
    """A positive pitch looks down."""
    return Rotation.from_euler("yz", (pitch, yaw)).as_matrix() @ LEVEL


def test_a_level_camera_measures_by_similar_triangles():
    # At a depth of 8 m, the box is 3 m left, 0.8 m wide, and from 1.2 m below to 0.6 m above.
    found, distance = outline((320 - 187.5, 255, 50, 90)), np.hypot(8, 3)
    assert angles(found) == pytest.approx(
        [0.6 / distance, -1.2 / distance, np.arctan(3 / 8), 0.8 / distance], rel=1e-4
    )
    assert found.directions[0] == pytest.approx(np.array([8, 3]) / distance)


@seeded
@given(pitches, st.floats(3, 40), st.floats(1, 2), st.floats(0.3, 3))
def test_the_range_is_the_distance_to_the_persons_centre(pitch, distance, height, above):
    toe = distance - 0.1  # for someone who is 0.55 m wide
    elevations = np.arctan([(height - above) / distance, -above / toe])
    top, bottom = 240 - 400 * np.tan(elevations + pitch)
    found = outline((320, (top + bottom) / 2, 30, bottom - top), rotation=mounted(pitch))
    assert found.ranges(height) == pytest.approx([distance])


@pytest.mark.parametrize(("width", "offset"), [(0.3, 0.05), (0.75, 0.3), (1.4, 0.5)])
def test_a_longer_stride_puts_the_toe_nearer_within_limits(width, offset):
    assert outline((320, 240, 40, 100), width=width).toe_offset == pytest.approx([offset])


def test_an_edge_is_off_by_25_mm_nearby_and_by_one_and_a_half_pixels_far_away():
    noise = outline((320, 240, 40, 100)).edge_noise(np.array([0, 16, 400]))
    assert noise == pytest.approx([0.025, 0.065, 1.5], rel=1e-3)


@seeded
@given(boxes, pitches, st.integers(2, 8), st.integers(2, 8))
def test_scaling_the_image_and_its_calibration_alike_changes_no_angle(box, pitch, x, y):
    lens = Lens("camera", ImageSize(160 * x, 120 * y), np.diag([x / 4, y / 4, 1]) @ MATRIX)
    scaled = outline(np.multiply(box, (x, y, x, y)) / 4, lens, mounted(pitch))
    assert angles(scaled) == pytest.approx(angles(outline(box, LENS, mounted(pitch))), abs=1e-9)
    assert scaled.whole.all()


@seeded
@given(boxes, pitches, st.floats(-2, 2))
def test_panning_the_camera_changes_only_the_bearing(box, pitch, yaw):
    expected = np.add(angles(outline(box, LENS, mounted(pitch))), (0, 0, yaw, 0))
    assert angles(outline(box, LENS, mounted(pitch, yaw))) == pytest.approx(expected, abs=1e-9)


@seeded
@given(boxes, pitches)
def test_a_camera_on_its_side_or_upside_down_measures_the_same_angles(box, pitch):
    lens, rotation = LENS, mounted(pitch)
    expected = angles(outline(box, lens, rotation))
    for _ in range(3):  # turn the image clockwise by a quarter each time
        (x, y, wide, tall), (columns, rows), (fx, fy, _) = box, lens.size, lens.matrix.diagonal()
        matrix = np.array([[fy, 0, rows / 2], [0, fx, columns / 2], [0, 0, 1]])
        box, lens = (rows - y, x, tall, wide), Lens("camera", ImageSize(rows, columns), matrix)
        rotation = rotation @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
        assert angles(outline(box, lens, rotation)) == pytest.approx(expected, abs=1e-9)


@seeded
@given(boxes)
def test_a_box_clear_of_the_border_is_whole_however_wide_the_person_is(box):
    found = outline(box, width=1.5)
    assert found.whole.all()
    assert not found.hidden.any()
