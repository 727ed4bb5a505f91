from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from helpers import SIZE, seen, walker

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import MAX_PEOPLE
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings
from aol_ros.people.tracker import Tracker
from aol_ros.pipeline import Pipeline


@pytest.fixture
def notices():
    return Counter()


def tracking(settings, notices):
    tracker = Tracker(settings, notices)
    return lambda found, size: tracker.update(found, size).detections


def crossing(seconds, ids):
    """Two people who pass each other, listed in an order that changes."""
    boxes = [(100 + 120 * seconds, 240, 40, 100), (500 - 120 * seconds, 250, 44, 110)]
    order = slice(None, None, 1 if round(seconds * 10) % 2 else -1)
    return replace(seen(1 + seconds, a=boxes[order][0], b=boxes[order][1]), ids=ids)


@pytest.mark.parametrize("ids", [("", ""), ("15", "15")])
def test_boxes_without_usable_ids_are_tracked_and_left_unchanged(notices, ids):
    track, heights = tracking(DetectorSettings(), notices), {}
    for found in (crossing(t / 10, ids) for t in range(30)):
        people = track(found, SIZE)
        assert np.array_equal(people.boxes, found.boxes)
        for name, box in zip(people.ids, people.boxes, strict=True):
            heights.setdefault(name, set()).add(box[3])
    assert sorted(map(list, heights.values())) == [[100], [110]]


def test_a_label_in_place_of_an_id_stays_distrusted_when_one_person_is_left(notices):
    track = tracking(DetectorSettings(), notices)
    both = track(replace(seen(1, a=walker(0), b=walker(5)), ids=("15", "15")), SIZE)
    assert track(seen(1.1, **{"15": walker(5)}), SIZE).ids == both.ids[1:]


def test_good_ids_are_kept_beside_missing_ones(notices):
    found = seen(1, **{"1": walker(0), "": walker(3), "t1": walker(6)})
    first, second, third = tracking(DetectorSettings(), notices)(found, SIZE).ids
    assert (first, third) == ("1", "t1")
    assert second not in ("", "1", "t1")


def test_someone_whom_the_detector_missed_gets_no_box_but_keeps_their_id(notices):
    track = tracking(DetectorSettings(), notices)
    frames = [seen(1 + t / 10, **({} if t in (5, 6) else {"": walker(t / 10)})) for t in range(9)]
    assert [track(found, SIZE).ids for found in frames] == [("1",)] * 5 + [()] * 2 + [("1",)] * 2


def test_boxes_that_repeat_their_score_while_a_tracker_coasts_are_not_learned():
    pipeline = Pipeline(size=SIZE)

    def track(found):
        return next(pipeline.frames([found])).detections

    scores = [0.81, 0.83, 0.8, 0.86, 0.84, 0.84, 0.84, 0.9]
    learnable = [track(seen(1 + t, s, a=walker(0))).scores[0] > 0 for t, s in enumerate(scores)]
    assert learnable == [True] * 5 + [False] * 2 + [True]
    assert all(track(seen(10 + t, 0.9, b=walker(0))).scores[0] == 0.9 for t in range(9))


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, "abc"),
        ({"classes": 15}, "cd"),
        ({"classes": "all"}, "abcde"),
        ({"min_score": 0.5}, "ac"),
    ],
)
def test_classes_and_scores_are_filtered(notices, settings, kept):
    found = replace(
        seen(1, **{name: walker(i) for i, name in enumerate("abcde")}),
        classes=("Person", "0", "", "15", "car"),
        scores=np.array([0.9, 0.2, 0.9, 0.9, 0.9]),
    )
    assert tracking(DetectorSettings(**settings), notices)(found, SIZE).ids == tuple(kept)
    assert notices.total() == 5 - len(kept)


@pytest.mark.parametrize(
    ("fit", "box"),
    [
        ("stretch", (100, 80, 20, 80)),
        ("letterbox", (100, 100, 20, 60)),
        ("letterbox_top_left", (100, 60, 20, 60)),
        ("crop", (80, 80, 80 / 3, 80)),
    ],
)
def test_boxes_are_mapped_from_the_networks_pixels_to_the_images(notices, fit, box):
    track = tracking(DetectorSettings(detector_width=320, detector_fit=fit), notices)
    assert track(seen(1, ann=box), SIZE).boxes[0] == pytest.approx((200, 120, 40, 120))
    assert not track(seen(2, ann=box), None).ids
    assert notices == {Notice.UNMAPPED: 1}


def test_what_cannot_be_used_is_counted_and_does_not_touch_the_rest(notices):
    track = tracking(DetectorSettings(), notices)
    bad = {
        "nan": (np.nan, 1, 1, 1),
        "flat": (1, 1, 1, 0),
        "far": (1e30, 1, 1, 1),
        "x" * 300: walker(1),
    }
    crowd = Detections(6 * 10**9, ("",) * (n := MAX_PEOPLE + 1), np.ones((n, 4)), np.ones(n))
    frames = [seen(5, ann=walker(0), **bad), crowd]
    frames += [replace(seen(t, ann=walker(0)), arrival_ns=1) for t in (5, 4.9, 0, 5.1, 1)]
    assert [len(track(found, SIZE).ids) for found in frames] == [1, 0, 0, 0, 0, 1, 1]
    counts = {notice.name: count for notice, count in notices.items()}
    assert counts == {
        "MALFORMED": 3,
        "LONG_ID": 1,
        "CROWDED": 1,
        "STALE": 2,
        "UNSTAMPED": 1,
        "JUMP_BACK": 1,
    }


def test_a_detector_that_never_stamps_is_timed_by_arrival_and_not_learned_from(notices):
    track = tracking(DetectorSettings(), notices)
    people = [
        track(replace(seen(0, ann=walker(0)), arrival_ns=t * 10**8), SIZE) for t in range(1, 10)
    ][-1]
    assert (people.ids, people.stamp_ns, people.scores[0] < 0) == (("ann",), 9 * 10**8, True)


def test_time_only_goes_forward_whatever_the_stamps_do(notices):
    tracker = Tracker(DetectorSettings(), notices)
    frames = [tracker.update(seen(stamp), SIZE) for stamp in (10, 10.1, 10.05, 10.2, 1, 1.1, 500)]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.1, 0.2, 2.2, 2.3, 4.3])
    assert [frame.skipped for frame in frames] == [False, False, True, False, False, False, False]
