from threading import Thread

import pytest

from aol_ros.nodes.support import gaps as module
from aol_ros.nodes.support.gaps import Gaps


@pytest.fixture
def clock(monkeypatch):
    """Its one number is the time. A wait ends only with an answer, however slow the machine is."""
    now = [0.0]
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    monkeypatch.setattr(module, "LONGEST_WAIT_S", 600)
    return now


def after_a_step(clock, start, end):
    """Messages came each second until 9. The thread is about to take its next step."""
    gaps = Gaps()
    for second in range(10):
        gaps.answered(second)
    clock[0] = start
    gaps.begin()
    clock[0] = end
    (thread := Thread(target=gaps.between_steps, daemon=True)).start()
    return gaps, thread


@pytest.mark.parametrize(("start", "end"), [(9.1, 9.4), (700, 705)], ids=["fits", "stream ended"])
def test_a_step_that_holds_up_no_message_is_taken_at_once(clock, start, end):
    _, thread = after_a_step(clock, start, end)
    thread.join(60)
    assert not thread.is_alive()


@pytest.mark.parametrize(("start", "end"), [(9.4, 9.8), (9.1, 10.1)], ids=["soon", "overdue"])
def test_a_step_that_would_hold_up_a_message_waits_for_its_answer(clock, start, end):
    gaps, thread = after_a_step(clock, start, end)
    thread.join(0.2)
    assert thread.is_alive()
    for second in range(10, 600):
        gaps.answered(second)
        thread.join(0.1)
        if not thread.is_alive():
            return
    pytest.fail("it still waits")
