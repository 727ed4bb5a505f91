import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros.trajectory.ensemble.gate import EXPERTS
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.ensemble.scoreboard import Scoreboard

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def rollbacks(members, outcomes=50, size=3):
    """The member rolled back to at each time, over 10 s in which `members(time)` are the errors."""
    board, found = Scoreboard(3), {}
    for now in np.arange(1, 81) / 8:
        board.add(1, np.full(EXPERTS, 0.1), np.array(members(now)), outcomes, now)
        if (target := board.rollback_target(size)) is not None:
            found[now] = target
    return found


def test_the_published_error_is_compared_with_the_best_line_and_the_pretrained_network():
    board = Scoreboard(3)
    assert (board.over_line, board.over_pretrained) == (None, None)
    board.add(6, np.r_[np.full(LINES - 1, 20), 8, 12, 1], np.ones(3), 10, now=1)
    assert (board.over_line, board.over_pretrained) == (6 / 8, 6 / 12)


@seeded
@given(st.lists(st.floats(0, 40), min_size=1, max_size=20), st.integers(0, 2**32))
def test_errors_decay_by_their_age_with_a_time_constant_of_30_seconds(gaps, seed):
    board, times = Scoreboard(2), np.cumsum(gaps)
    errors = np.random.default_rng(seed).uniform(0.1, 5, (len(times), 1 + LINES + 2))
    for now, row in zip(times, errors, strict=True):
        board.add(row[0], row[1:], np.ones(2), 10, now)
    published, *lines, pretrained, _pool = np.exp((times - times[-1]) / 30) @ errors
    assert board.over_line == pytest.approx(published / min(lines))
    assert board.over_pretrained == pytest.approx(published / pretrained)


def test_a_diverged_master_goes_back_to_the_best_member_and_is_then_left_alone_for_a_while():
    # The third frame brings the hundredth outcome, so the master was last sound at 0.25 s.
    assert rollbacks(lambda _: (1.6, 1.2, 1)) == {1.25: 2, 1.25 + 5 + 1: 2}


def test_a_master_that_is_only_a_little_worse_stays_however_good_the_lines_are():
    assert not rollbacks(lambda _: (1.4, 1.2, 1))


def test_a_few_outcomes_are_no_reason_to_roll_back():
    assert not rollbacks(lambda _: (9, 1, 1), outcomes=11)  # these decay to a sum of 94
    assert rollbacks(lambda _: (9, 1, 1), outcomes=13)


def test_one_bad_frame_is_no_reason_to_roll_back():
    assert not rollbacks(lambda now: (10 if now == 5 else 1, 1, 1))


def test_an_empty_place_in_the_pool_is_not_mistaken_for_a_perfect_member():
    assert not rollbacks(lambda _: (1, 1, 0), size=2)


def test_a_new_copy_of_the_master_does_not_look_better_than_the_master():
    plain, inheriting = Scoreboard(2), Scoreboard(2)
    for board in (plain, inheriting):
        board.add(1, np.ones(EXPERTS), np.array([100, 0]), 1000, now=0)
    inheriting.inherit(1, 0)
    for board in (plain, inheriting):
        board.add(1, np.ones(EXPERTS), np.ones(2), 1000, now=2)
    assert (plain.rollback_target(2), inheriting.rollback_target(2)) == (1, None)
