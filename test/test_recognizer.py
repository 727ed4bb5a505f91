from dataclasses import replace

import numpy as np
import pytest

from aol_ros.action.labeller import Labeller
from aol_ros.action.model import ActionModel, surest_action
from aol_ros.action.paper.generators import Generator
from aol_ros.action.recipes import RECIPES
from aol_ros.action.recognizer import FrameHistory
from aol_ros.action.settings import LabellerSettings
from aol_ros.action.training import Trainer
from aol_ros.action.types import BACKGROUND, Clip, Layout, Part
from aol_ros.benchmarks.actions import Alarm, accuracy, generation_error

CLASSES = (BACKGROUND, "sit", "wave")
LAYOUT = Layout("test", (Part("values", 200),))
TYPICAL = dict(zip(CLASSES, np.random.default_rng(0).random((3, 200)), strict=True))


def clip(label, seed, frames=12):
    """Noise that fades from frame to frame, around what is typical of the class."""
    rng = np.random.default_rng(seed)
    features = TYPICAL[label] + 0.3 * rng.standard_normal((frames, 200))
    return Clip(np.arange(frames), frames, 15, features.astype(np.float32), label, str(seed))


TRAIN, TEST = ([clip(CLASSES[i % 3], i) for i in seeds] for seeds in (range(18), range(30, 42)))


def trainer(recipe, effort=0.002):
    return Trainer(RECIPES[recipe], LAYOUT.parts, CLASSES, observe=0.5, effort=effort)


@pytest.fixture(scope="module")
def model():
    return ActionModel(LAYOUT, CLASSES, trainer("default").train(TRAIN)[0])


@pytest.mark.parametrize("recipe", RECIPES)
def test_streaming_equals_the_batch_result_also_after_saving(recipe, tmp_path):
    ActionModel(LAYOUT, CLASSES, trained := trainer(recipe).fit(TRAIN)).save(tmp_path / "model")
    loaded = ActionModel.load(tmp_path / "model").scene
    clips, subjects = [clip("sit", 1, 70), clip("wave", 2, 70)], [FrameHistory(), FrameHistory()]
    streamed = [
        loaded.update(subjects, time, np.stack([each.features[frame] for each in clips]))
        for frame, time in enumerate(clips[0].times)
    ]
    for row, each in enumerate(clips):
        expected = trained.probabilities(each, [1, 2, 7, 70])
        assert np.array(streamed)[[0, 1, 6, 69], row] == pytest.approx(expected, abs=1e-5)
    assert len(subjects[0].frames) < 70


def test_the_papers_generator_has_its_stated_shape():
    generator = Generator("feature_mapping", 2048, rbf=True)
    assert generator.columns[:, 0].tolist() == list(range(0, 1921, 64))
    assert generator.columns.shape[1] == 128
    assert (generator.cell.lstm.input_size, generator.cell.lstm.hidden_size) == (1, 4)
    assert generator.cell.output.centres.shape == (128, 6, 4)


def test_the_papers_model_learns():
    untrained, trained = (trainer("paper", effort).fit(TRAIN) for effort in (0.001, 0.1))
    assert accuracy(trained, CLASSES, [c for c in TEST if c.label != BACKGROUND]).min() == 1
    before, after = (generation_error(r.generator, TEST, 0.5)[0] for r in (untrained, trained))
    assert after < 0.9 * before


def test_background_stays_undecided_while_actions_are_labelled(model):
    for each in TEST:
        labels = set(Alarm.during(each, model.scene, CLASSES).labels)
        assert labels == {each.label} - {BACKGROUND}


def test_a_stream_lets_go_of_an_action_that_has_ended(model):
    labeller = Labeller(model, LabellerSettings())
    stages = [("wave", 300), (BACKGROUND, 30), ("sit", 30)]
    stream = np.vstack([clip(label, 5, frames).features for label, frames in stages])
    labels = [labeller.step(frame / 15, {"ann": x})[0] for frame, x in enumerate(stream)]
    assert [labels[frame].label for frame in (299, 315, 345)] == ["wave", None, "sit"]
    assert labels[-1].observed == pytest.approx(359 / 15)


def test_a_whole_clip_is_labelled_by_an_action_that_was_over_before_its_end(model):
    stages = [clip(label, 5, 40).features for label in (BACKGROUND, "wave", BACKGROUND)]
    whole = Clip(np.arange(120), 120, 15, np.vstack(stages))
    label, confidence = surest_action(model.scene.probabilities(whole, range(1, 121)), CLASSES)
    assert (label, confidence > 0.9) == ("wave", True)


def test_an_id_that_has_passed_to_someone_else_takes_no_label_along(model):
    labeller = Labeller(model, LabellerSettings())
    for frame, x in enumerate(clip("wave", 5, 30).features):
        (before,) = labeller.step(frame / 15, {"7": x}, {"7": 1})
    (after,) = labeller.step(2, {"7": TYPICAL["sit"]}, {"7": 2})
    assert (before.label, after.observed, after.label != "wave") == ("wave", 0, True)


def test_subjects_are_forgotten_after_a_gap_or_a_jump_back(model):
    labeller, x = Labeller(model, LabellerSettings()), TYPICAL["sit"]

    def observed(time, *names):
        return {v.id: v.observed for v in labeller.step(time, dict.fromkeys(names, x))}

    assert observed(10, "ann", "bob") == {"ann": 0, "bob": 0}
    assert observed(11, "ann") == observed(11, "late") == {"ann": 1, "bob": 0}
    assert observed(12, "ann") == {"ann": 2}
    assert observed(3, "ann") == {"ann": 0}


def test_a_model_that_learned_nothing_stays_undecided():
    noise = [replace(clip("sit", seed), label=CLASSES[seed % 3]) for seed in range(60)]
    recognizer, _ = trainer("default").train(noise)
    assert not any(Alarm.during(clip("sit", s), recognizer, CLASSES).labels for s in range(70, 80))


def test_the_shipped_model_knows_jhmdb_for_scenes_and_people():
    model = ActionModel.load()
    assert (len(model.classes), "walk" in model.classes) == (21, True)
    features = np.ones(sum(part.length for part in model.layout.parts))
    scene, person = Labeller(model, LabellerSettings()).step(0, {"": features, "7": features})
    assert person.probabilities.sum() == pytest.approx(1)
    assert not np.allclose(scene.probabilities, person.probabilities)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_picture_unlike_the_training_clips_is_undecided_also_after_saving(recipe, tmp_path):
    trained, _ = trainer(recipe, effort=0.1 if recipe == "default" else 0.02).train(TRAIN)
    ActionModel(LAYOUT, CLASSES, trained).save(tmp_path / "model")
    model = ActionModel.load(tmp_path / "model")
    elsewhere = 3 * np.random.default_rng(1).standard_normal(200)
    for strange in (TYPICAL["wave"] + elsewhere, 9 * TYPICAL["wave"]):
        (answer,) = Labeller(model, LabellerSettings(threshold=0.01)).step(0, {"": strange})
        assert (answer.label, answer.confidence) == (None, pytest.approx(1 / 3))
    (usual,) = Labeller(model, LabellerSettings(threshold=0.01)).step(0, {"": TYPICAL["wave"]})
    assert usual.label is not None


def test_only_the_latest_value_of_a_video_networks_part_counts():
    parts = (Part("video", 200, lasting=False, windowed=True),)
    recognizer = replace(trainer("default"), parts=parts).fit(TRAIN)
    mixed = replace(TEST[1], features=np.vstack([TEST[2].features[:11], TEST[1].features[11:]]))
    expected = recognizer.probabilities(TEST[1], [12])
    assert recognizer.probabilities(mixed, [12]) == pytest.approx(expected, abs=1e-5)
