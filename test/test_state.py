import json
import os
import resource
import shutil
import signal
import time
import warnings
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from helpers import SIZE, frame_of, numbered, step, swaying
from plug_ins import Gru
from safetensors.torch import save_file

from aol_ros.api import Predictor
from aol_ros.common.errors import InputError
from aol_ros.common.tensor_files import digest, nested, within
from aol_ros.trajectory.ensemble.ensemble import PRETRAINED
from aol_ros.trajectory.ensemble.gate import PRETRAINED_EXPERT
from aol_ros.trajectory.ensemble.lines import LINES, line_forecasts, line_velocities
from aol_ros.trajectory.forecaster import Forecaster, load_forecasters
from aol_ros.trajectory.networks import loading
from aol_ros.trajectory.networks.loading import SHIPPED, build_network, load_network, save_network
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state.file import FORMAT, State, StateFile
from aol_ros.trajectory.state.origins import FIRST_SHIPPED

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
    save_file({"a": torch.zeros(1)}, saved, {FORMAT.key: json.dumps({"format_version": 3})})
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
    good = saved.read_bytes()
    with StateFile(saved) as file:
        file.restore(fresh())
        with room_for(len(good) // 2), pytest.raises(InputError, match="not saved: File too large"):
            file.save(State.of(trained))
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


def write_weights(path, seed, name="motion"):
    network, generator = load_network(name), torch.Generator().manual_seed(seed)
    for each in network.parameters():
        each.data += 0.003 * torch.randn(each.shape, generator=generator)
    save_network(network, name, path)
    return str(path)


def run(path, frames=0, **settings):
    """A predictor's life: it restores, and saves if it is given frames to learn from."""
    forecasters = load_forecasters(ForecasterSettings(batch_size=16, **settings))
    with StateFile(path) as file:
        file.restore(forecasters)
        if frames:
            list(forecasters["image"].replay(numbered(swaying(t / 10) for t in range(frames))))
            file.save(State.of(forecasters))
    return forecasters["image"], file


def rounds(forecaster):
    return forecaster.master.snapshot.rounds


def members(forecaster):
    pool = forecaster.ensemble.pool
    return [digest(pool.member(slot)) for slot in range(pool.size)]


def copies(path):
    return {each.name: each.read_bytes() for each in path.parent.glob(f"{path.name}.*")}


def drop_record(path):
    """As release 0.1 wrote it: in format 1, which has no record of the weights."""
    with FORMAT.read(path) as (header, tensors):
        spaces = {space: within(tensors, space) for space in header["networks"]}
    for space, new in spaces.items():
        weights, horizon = (
            new["ensemble/gate/weights"].mean(dim=0),
            new["calibration/misses"].shape[1],
        )
        lines = weights[:LINES]
        shares = torch.cat([lines, (1 - lines.sum()) * new["ensemble/shares"]])
        old = nested(
            {"master": within(new, "master"), "panel/members": within(new, "ensemble/members")}
        )
        if space == "ground":  # it did not read the place
            old = {k: v[..., :203] if k.endswith("layers.0.weight") else v for k, v in old.items()}
        spaces[space] = old | {
            "counts": new["counts"][:2],
            "panel/ranks": new["ensemble/ranks"],
            "panel/shares": shares,
            "calibration/misses": torch.zeros(horizon, 2000, 2),
            "calibration/written": torch.zeros(horizon, dtype=int),
        }
    path.write_bytes(
        replace(FORMAT, version=1).encode({"networks": header["networks"]}, nested(spaces))
    )


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def own(tmp_path):
    return write_weights(tmp_path / "own", seed=1)


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """The file of the default weights, which stand for those of release 0.1 until it is changed."""
    folder = tmp_path / "shipped"
    shutil.copytree(SHIPPED, folder)
    monkeypatch.setattr(loading, "SHIPPED", folder)
    (ground := load_network("ground")).layers[0].weight.data[:, 203:] = 0
    save_network(ground, "ground", folder / "ground.safetensors")
    for name in ("motion", "ground"):
        monkeypatch.setitem(FIRST_SHIPPED, name, digest(load_network(name).state_dict()))
    return folder / "motion.safetensors"


def test_the_state_records_the_weights_of_each_space(path, own):
    run(path, 1, weights=own)
    with FORMAT.read(path) as (header, _):
        assert header["format_version"] == 2
        assert {k: (each["sha256"], each["shipped"]) for k, each in header["origins"].items()} == {
            "image": (digest(load_network("motion", own).state_dict()), False),
            "ground": (digest(load_network("ground").state_dict()), True),
        }


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("change", ["named", "no longer named", "rewritten"])
def test_other_weights_win_and_the_old_state_is_kept_once(path, own, shipped, change, recorded):
    before, after = "" if change == "named" else own, "" if change == "no longer named" else own
    run(path, 10, weights=before)
    if not recorded:
        drop_record(path)
    if change == "rewritten":
        write_weights(path.with_name("own"), seed=2)
    old, wanted = path.read_bytes(), digest(load_network("motion", after).state_dict())

    for _ in range(2):
        image, file = run(path, weights=after)
        assert (rounds(image), set(members(image))) == (0, {wanted})
        assert list(file.displaced) == ["image"]
    assert (path.read_bytes(), copies(path)) == (old, {})

    first, second = (run(path, 10, weights=after)[0] for _ in range(2))
    assert rounds(second) > rounds(first) > 0
    assert copies(path) == {"state.1": old}


def test_other_ground_weights_leave_the_image_as_it_was_learned(path, tmp_path):
    learned, _ = run(path, 10)
    image, file = run(path, ground_weights=write_weights(tmp_path / "metres", 1, "ground"))
    assert (list(file.displaced), members(image)) == (["ground"], members(learned))


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("named", [True, False])
def test_the_same_weights_under_another_name_are_no_change(path, own, shipped, named, recorded):
    learned, _ = run(path, 10, weights=own if named else "")
    if not recorded:
        drop_record(path)
    renamed = shutil.copy(own if named else shipped, path.with_name("renamed"))
    image, file = run(path, 1, weights=str(renamed))
    assert (rounds(image), file.displaced, file.upgraded) == (rounds(learned), {}, {})
    assert not copies(path)


def test_no_copy_replaces_another_file(path, own):
    path.with_name("state.1").write_text("precious")
    states = []
    for weights in ("", own, ""):
        run(path, 1, weights=weights)
        states.append(path.read_bytes())
    assert copies(path) == {"state.1": b"precious", "state.2": states[0], "state.3": states[1]}


def test_on_a_full_disk_the_old_state_stays_and_copies_do_not_pile_up(path, own):
    run(path, 1, pool_size=1)
    old = path.read_bytes()
    with room_for(len(old) // 2), pytest.raises(InputError, match="old state cannot be kept"):
        run(path, 1, weights=own)
    assert (path.read_bytes(), copies(path)) == (old, {})
    for _ in range(2):  # the copy fits, and the larger pool does not
        with room_for(len(old)), pytest.raises(InputError, match="not saved: File too large"):
            run(path, 1, weights=own)
    assert (path.read_bytes(), copies(path)) == (old, {"state.1": old})


class Unseeded(Gru):
    draws = count()

    def __init__(self):
        super().__init__()
        self.head.bias.data += 1e-3 * next(self.draws)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("network", ["plug_ins:Gru", f"{__name__}:Unseeded"])
def test_a_users_network_goes_on_until_weights_are_named(path, shipped, network, recorded):
    learned, _ = run(path, 10, network=network)
    if not recorded:
        drop_record(path)
    image, file = run(path, network=network)
    assert (members(image), file.displaced, file.upgraded) == (members(learned), {}, {})
    weights = write_weights(path.with_name("own"), 1, network)
    assert rounds(run(path, network=network, weights=weights)[0]) == 0


@pytest.mark.parametrize("settings", [{"pool_size": 1}, {"method": "paper"}, {"method": "b_aol"}])
def test_a_state_of_unknown_origin_opens_whole_unless_weights_are_named(
    path, own, shipped, settings
):
    learned, _ = run(path, 20, weights=own, **settings)
    drop_record(path)
    old = path.read_bytes()
    image, file = run(path, **settings)
    assert (members(image), file.displaced, file.upgraded) == (members(learned), {}, {})
    _, file = run(path, 1, weights=own, **settings)
    assert "may have grown from other weights" in file.displaced["image"]
    assert copies(path) == {"state.1": old}


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("settings", [{}, {"pool_size": 1}, {"method": "paper"}])
def test_new_shipped_weights_join_a_full_pool_and_no_member_leaves(
    path, shipped, settings, recorded
):
    settings = {"pool_size": 3, "review_period": 0.1} | settings
    before, _ = run(path, 25, **settings)
    assert len(members(before)) == settings["pool_size"]
    if not recorded:
        drop_record(path)
    for seed in (1, 2):
        write_weights(shipped, seed)
        image, file = run(path, 1, **settings)
        assert "join the pool" in file.upgraded["image"]
        master, new, *others = members(image)
        assert (new, others) == (digest(load_network().state_dict()), members(before)[1:])
        assert (master, rounds(image)) == (digest(before.master.snapshot.weights), rounds(before))
        shares = np.delete(image.ensemble.shares, PRETRAINED)
        assert shares == pytest.approx(before.ensemble.shares, abs=1e-9)
        before, file = run(path, **settings)
        assert (members(before), file.upgraded, copies(path)) == (members(image), {}, {})


def test_a_method_without_a_pool_goes_on_and_says_that_new_weights_are_unused(path, shipped):
    learned, _ = run(path, 10, method="lone_master")
    write_weights(shipped, 1)
    image, file = run(path, method="lone_master")
    assert (members(image), "no pool" in file.upgraded["image"]) == (members(learned), True)


def test_better_shipped_weights_win_the_blend_and_take_a_rollback(trained, path, shipped):
    run(path, 1)
    better = load_network()
    better.load_state_dict(trained["image"].master.snapshot.weights)
    save_network(better, "motion", shipped)
    image, _ = run(path)
    for frame in numbered(swaying(t / 10) for t in range(60)):
        step(image, frame)
        if image.master.restarts:
            break
    assert image.ensemble.gate.weights[image.kinds, PRETRAINED_EXPERT].min() > 0.5
    image.master.train()
    name, wanted = max(better.state_dict().items(), key=lambda each: each[1].numel())
    old = image.ensemble.pool.member(PRETRAINED + 1)[name]
    assert image.master.snapshot.weights[name].dist(wanted) < 0.2 * old.dist(wanted)


def test_unrelated_shipped_weights_are_blended_by_their_forecasts(path, shipped):
    run(path, 10)
    save_network(build_network("motion"), "motion", shipped)
    run(path, 1)
    image, _ = run(path, 10)
    ensemble, windows = image.ensemble, image.observation.windows
    lines = line_velocities(windows, image.space.dims)
    members, answer = (
        ensemble.members_offsets(windows),
        ensemble.mixture(windows, lines, image.kinds),
    )
    assert (
        ensemble.shares[PRETRAINED]
        == 0
        < ensemble.gate.weights[image.kinds, PRETRAINED_EXPERT].min()
    )
    experts = [
        *line_forecasts(lines, 15),
        members[PRETRAINED],
        np.tensordot(ensemble.shares, members, 1),
    ]
    mean = np.einsum("ne,entd->ntd", ensemble.gate.weights[image.kinds], experts)
    assert answer.offsets == pytest.approx(mean, abs=5e-3)


def test_the_api_warns_of_other_weights_and_its_save_keeps_the_old_state(path, own):
    run(path, 10)
    old = path.read_bytes()
    with pytest.warns(UserWarning, match="image forecasts start from .*own"):
        predictor = Predictor.load(path, SIZE, weights=own)
    for _ in range(2):
        predictor.save(path)
    assert copies(path) == {"state.1": old}
    with FORMAT.read(path) as (_, tensors):
        wanted = load_network("motion", own).state_dict()
        assert digest(within(tensors, "image/master")) == digest(wanted)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Predictor.load(path, SIZE, weights=own)
        Predictor.load(path.with_name("state.1"), SIZE)


def test_the_api_tells_of_new_shipped_weights(path, shipped):
    run(path, 1)
    write_weights(shipped, 1)
    with pytest.warns(UserWarning, match="join the pool"):
        Predictor.load(path, SIZE).save(path)
    assert (len(members(run(path)[0])), copies(path)) == (3, {})
