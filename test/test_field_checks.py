"""The tests check a message's fields when they are set, as Humble always does."""

import numpy as np
import pytest
from aol_ros.msg import PredictionArray
from ros_helpers import KNOWN_SIZE
from vision_msgs.msg import ObjectHypothesis


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [(ObjectHypothesis, "score", np.float32(1)), (PredictionArray, "training_rounds", -1)],
)
def test_a_value_that_humble_refuses_is_refused(kind, field, value):
    with pytest.raises(AssertionError, match=field):
        setattr(kind(), field, value)


def test_it_is_refused_in_a_node_too(probe, tmp_path, monkeypatch):
    (tmp_path / "careless.py").write_text("from std_msgs.msg import ColorRGBA\nColorRGBA().a = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    probe.start("node", "predictor", network="careless:Network", **KNOWN_SIZE).wait(60)
    assert "The 'a' field must be of type 'float'" in probe.log
