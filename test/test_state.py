import json
import os
import resource
import signal
import time
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from helpers import frame_of, numbered, step, swaying
from safetensors.torch import save_file

from aol_ros.common.errors import InputError
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import SHIPPED, load_network
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state import FORMAT, State, StateFile

LATER = count(50, 10)


def fresh(network="motion", **settings):
    settings = ForecasterSettings(network=network, **settings)
    return {"image": Forecaster(load_network(network), settings)}


def futures(forecasters):
    start = next(LATER)
    frames = (replace(frame_of(swaying(t / 10)), time=start + t / 10) for t in range(20))
    return list(forecasters["image"].replay(frames))[-1][1].futures


@pytest.fixture(scope="module")
def trained():
    forecasters = fresh()
    list(forecasters["image"].replay(numbered(swaying(t / 10) for t in range(60))))
    step(forecasters["image"], frame_of(swaying(40)))  # takes up the last round
    forecasters["image"].apply_settings(ForecasterSettings(frozen=True))
    return forecasters


@pytest.fixture
def saved(trained, tmp_path):
    with StateFile(tmp_path / "state") as file:
        file.save(State.of(trained))
    return tmp_path / "state"


def restored(path, **settings):
    forecasters = fresh(**settings)
    with StateFile(path) as file:
        assert file.restore(forecasters)
    return forecasters


def test_master_and_pool_come_back_whole(trained, saved):
    again = restored(saved, frozen=True)
    before, after = State.of(trained).tensors, State.of(again).tensors
    assert all(torch.allclose(before[name], after[name]) for name in before)
    assert futures(again) == pytest.approx(futures(trained), abs=1e-3)
    assert abs(futures(again) - futures(fresh(frozen=True))).max() > 5


@pytest.mark.parametrize("size", [1, 3, 30])
def test_a_pool_of_another_size_takes_what_fits_and_learns_on(trained, saved, size):
    again, known = restored(saved, pool_size=size), trained["image"]
    assert again["image"].ensemble.pool.size == min(size, known.ensemble.pool.size)
    assert np.isfinite(futures(again)).all()
    assert again["image"].master.snapshot.rounds > known.master.snapshot.rounds


def test_a_file_that_cannot_be_used_is_named_and_never_overwritten(trained, saved):
    good = saved.read_bytes()
    save_file({"a": torch.zeros(1)}, saved, {FORMAT.key: json.dumps({"format_version": 2})})
    cases = [
        (saved.read_bytes(), "newer"),
        (good[:-100], "damaged"),
        (good[:-5000] + bytes([good[-5000] ^ 1]) + good[-4999:], "damaged"),
        (b"", "damaged"),
        ((SHIPPED / "motion.safetensors").read_bytes(), "not a state file"),
        (good, "is for network 'motion', not 'lstm'"),
    ]
    for data, cause in cases:
        saved.write_bytes(data)
        with StateFile(saved) as file:
            with pytest.raises(InputError, match=f"state: .*{cause}"):
                file.restore(fresh("lstm" if data is good else "motion"))
            with pytest.raises(InputError, match="not saved"):
                file.save(State.of(trained))
        assert saved.read_bytes() == data


def test_two_predictors_cannot_share_a_file(saved):
    with StateFile(saved), pytest.raises(InputError, match="each predictor needs its own"):
        restored(saved)


def test_a_write_that_runs_out_of_room_keeps_the_last_state(trained, saved):
    good, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with StateFile(saved) as file:
        file.restore(fresh())
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(good) // 2, limits[1]))
        try:
            with pytest.raises(InputError, match="not saved: File too large"):
                file.save(State.of(trained))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert saved.read_bytes() == good
        file.save(State.of(trained))


def test_a_hundred_kills_during_saves_never_lose_the_state(trained, saved):
    state, rng, forecasters = State.of(trained), np.random.default_rng(0), fresh()
    draft, interrupted = saved.with_name(".state.draft"), 0
    while interrupted < 100:
        draft.unlink(missing_ok=True)
        with StateFile(saved) as file:
            assert file.restore(forecasters)
            if not (writer := os.fork()):
                try:
                    while True:
                        file.save(state)
                finally:
                    os._exit(1)
        while not draft.exists():
            assert os.waitpid(writer, os.WNOHANG) == (0, 0)
        time.sleep(rng.uniform(0, 0.002))
        os.kill(writer, signal.SIGKILL)
        os.waitpid(writer, 0)
        interrupted += draft.exists()
    assert futures(restored(saved, frozen=True)) == pytest.approx(futures(trained), abs=1e-3)
