import numpy as np
import pytest
from helpers import write_gesture
from safetensors.numpy import load_file

from aol_ros.action.features.crops import busiest, cut, whole
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.inception_cpu import CpuInception
from aol_ros.action.features.inception_gpu import TorchInception
from aol_ros.action.features.motion import SIDE, OpticalFlow, describe_motion
from aol_ros.action.features.sampling import CropScheduler, ImageSampler
from aol_ros.action.settings import BudgetSettings, ExtractorSettings
from aol_ros.common.errors import InputError
from aol_ros.recordings.video import Video
from aol_ros.simulation.demo_street import demo_shots


def test_the_integer_runtime_agrees_with_floating_point(inception):
    image = next(demo_shots(1, seed=1)).image
    picture, weights = cut(image, whole(image), 299), load_file(inception)
    fast, exact = CpuInception(weights, 1)(picture), TorchInception(weights, "cpu")(picture)
    for part in (slice(2048), slice(2048, None)):
        assert (
            fast[part] @ exact[part]
            > 0.98 * np.linalg.norm([fast[part], exact[part]], axis=1).prod()
        )


def test_weights_come_from_a_folder_and_unusable_ones_are_refused(inception, tmp_path):
    with pytest.raises(InputError, match="holds no model.safetensors"):
        Extractor(ExtractorSettings(inception=str(tmp_path)))
    (tmp_path / "model.safetensors").write_text("half a download")
    with pytest.raises(InputError, match="not timm's Inception V3"):
        Extractor(ExtractorSettings(inception=str(tmp_path)))
    extractor = Extractor(ExtractorSettings(inception=str(inception.parent)))
    assert extractor.layout.extractor.startswith("inception_v3.")


def test_motion_tells_up_from_down_but_not_left_from_right(tmp_path):
    write_gesture(tmp_path / "up.mp4", "up", seed=0)
    before, _, after = [cut(i, whole(i), SIDE) for i in Video(tmp_path / "up.mp4")][4:7]

    def describe(now, earlier):
        return describe_motion(OpticalFlow()(now, earlier, 1 / 15), now)

    up, down = describe(after, before), describe(before, after)
    mirrored = describe(after[:, ::-1].copy(), before[:, ::-1].copy())
    assert np.linalg.norm(up - mirrored) < 0.4 * np.linalg.norm(up - down)


def test_the_close_up_follows_the_motion():
    flow = np.zeros((64, 64, 2))
    flow[10:40, 44:52] = 1
    left, top, right, bottom = busiest(flow, np.zeros((64, 640)))
    assert 350 < left < 440 < 520 < right < 620
    assert top < 10 < 40 < bottom


@pytest.mark.parametrize(("fps", "kept"), [(10, 10), (14, 14), (25, 13), (30, 15), (60, 15)])
def test_any_camera_is_thinned_to_about_15_hz(fps, kept):
    sampler = ImageSampler()
    samples = [s for frame in range(fps) if (s := sampler.offer(5 + frame / fps, frame))]
    assert len(samples) == kept
    assert [s.earlier for s in samples] == [None] + [s.image for s in samples[:-1]]
    assert sampler.offer(0, "the bag has looped").earlier is None


def test_everyone_tall_enough_gets_turns_and_the_closest_get_most():
    scheduler, heights = CropScheduler(BudgetSettings(max_people=1)), np.array([400, 100, 100, 30])
    turns = np.bincount(
        [scheduler.choose(t / 15, "abcd", heights)[0] for t in range(60)], minlength=4
    )
    assert turns[0] > turns[1] > 5
    assert turns[3] == 0
