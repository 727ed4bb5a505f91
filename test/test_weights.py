import json

import pytest
import torch
from helpers import aol
from safetensors.torch import save_file

from aol_ros.common.errors import InputError
from aol_ros.trajectory.networks.loading import FORMAT, SHIPPED, load_network


def test_training_is_repeatable_and_gives_usable_weights(tmp_path):
    for name in ("a", "b"):
        aol(
            "train",
            "trajectory",
            "--streets",
            2,
            "--steps",
            20,
            "--out",
            tmp_path / name,
            fresh=name == "b",
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert load_network("motion", tmp_path / "a")(torch.ones(1, 16, 16)).isfinite().all()
    with pytest.raises(InputError, match="is for network 'motion', not 'lstm'"):
        load_network("lstm", tmp_path / "a")


def test_unusable_files_are_refused_by_name(tmp_path, network):
    (tmp_path / "cut").write_bytes((SHIPPED / "motion.safetensors").read_bytes()[:5000])
    save_file({"other": torch.zeros(1)}, tmp_path / "foreign")
    save_file(
        network.state_dict(), tmp_path / "newer", {FORMAT.key: json.dumps({"format_version": 99})}
    )
    causes = {"cut": "damaged", "foreign": "not weights", "newer": "upgrade", "absent": "no such"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            load_network("motion", tmp_path / name)
