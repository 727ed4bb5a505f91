"""X-CLIP through its library, with a tiny network of random weights."""

import csv
import shutil

import numpy as np
import pytest
import torch
from aol_ros.msg import FeaturesArray
from helpers import aol, write_gesture
from ros_helpers import header
from safetensors.torch import load_file, save_file
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from aol_ros.action.features.crops import whole
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.sampling import ImageSampler, SampledImage
from aol_ros.action.features.video_extractor import encode_frames, load_xclip
from aol_ros.action.features.xclip_cpu import CpuFrameEncoder, quantise
from aol_ros.action.model import ActionModel
from aol_ros.action.settings import ExtractorSettings
from aol_ros.common.errors import InputError
from aol_ros.messages.actions import to_features
from aol_ros.nodes.support.images import to_image_message
from aol_ros.recordings.clip_features import FeatureCache, stream
from aol_ros.recordings.clip_lists import ClipEntry
from aol_ros.recordings.video import Video


def extractor(folder, backbone="xclip"):
    return Extractor(ExtractorSettings(backbone, xclip=str(folder), device="cpu"))


def test_the_window_is_spread_over_the_last_six_tenths_of_a_second():
    sampler = ImageSampler(with_window=True)
    samples = [s for frame in range(60) if (s := sampler.offer(frame / 30, frame))]
    assert [s.window for s in samples[:3]] == [(), (0,), (0, 2)]
    assert (*samples[-1].window, samples[-1].image) == (40, 46, 52, 58)
    assert sampler.offer(0, "the bag has looped").window == ()


def test_four_frames_give_the_librarys_embedding_of_each_of_them_twice(xclip):
    from transformers import XCLIPModel

    frames = np.random.default_rng(0).integers(256, size=(4, 64, 64, 3), dtype=np.uint8)
    sample = SampledImage(0, frames[-1], None, 1, tuple(frames[:-1]))
    ours = extractor(xclip).person(sample, whole(frames[0]))[:32]
    rgb = (frames[..., ::-1].repeat(2, axis=0) / 255 - (0.485, 0.456, 0.406)) / (
        0.229,
        0.224,
        0.225,
    )
    pixels = torch.tensor(rgb).float().permute(0, 3, 1, 2)[None]
    (theirs,) = XCLIPModel.from_pretrained(xclip).get_video_features(pixels).pooler_output.detach()
    assert ours == pytest.approx((theirs / theirs.norm()).numpy(), abs=0.01)


@pytest.mark.parametrize("frames", [1, 4])
def test_the_integer_encoder_agrees_with_the_librarys(xclip, frames):
    network = load_xclip(str(xclip)).vision_model.requires_grad_(False)
    torch.manual_seed(0)
    for weights in network.parameters():  # a new network has no biases, and hardly attends
        weights += 0.1 * torch.randn_like(weights)
    pixels = torch.randn(frames, 3, 64, 64)
    ours, theirs = CpuFrameEncoder(network, 1)(pixels), encode_frames(network, pixels)
    for found, exact in zip(ours, theirs, strict=True):
        assert found.shape == exact.shape
        assert (found - exact).norm() < 0.015 * exact.norm()


def test_rounded_weights_cannot_overflow_a_processor_without_vnni():
    weights = np.vstack([np.random.default_rng(0).normal(size=(50, 64)), np.ones(64), np.zeros(64)])
    counts, units = quantise(weights)
    assert np.abs(255 * counts.astype(int).reshape(-1, 2).sum(axis=1)).max() < 2**15
    assert (np.abs(counts * units[:, None] - weights) <= 0.501 * units[:, None]).all()


def test_both_extractors_stream_what_training_reads_from_the_cache(xclip, inception, tmp_path):
    write_gesture(tmp_path / "up.mp4", "up", seed=0, frames=8)
    entry, both = ClipEntry(tmp_path / "up.mp4"), extractor(xclip, "both")
    cached = FeatureCache(both, tmp_path, 1).scene(entry)
    times, features = zip(*stream(both, entry, 1), strict=True)
    assert times == tuple(cached.times)
    np.testing.assert_allclose(features, cached.features, rtol=1e-3, atol=1e-4)


def test_a_clip_is_described_at_the_observed_frame_and_never_from_later_ones(xclip, tmp_path):
    write_gesture(tmp_path / "up.mp4", "up", seed=0, frames=26)
    entry, video = ClipEntry(tmp_path / "up.mp4"), extractor(xclip)
    cached = FeatureCache(video, tmp_path, 0.3).scene(entry)
    times, early = zip(*stream(video, entry, 0.3), strict=True)
    assert (cached.frames.tolist(), times) == ([0, 6, 20], (0, 6 / 30))
    assert cached.features[:2] == pytest.approx(np.array(early), abs=1e-3)
    assert FeatureCache(video, tmp_path, 0.5).scene(entry).frames.tolist() == [0, 12, 20]


def test_weights_that_are_not_xclips_are_refused(xclip, tmp_path):
    with pytest.raises(InputError, match="holds no config.json"):
        extractor(tmp_path)
    shutil.copy(xclip / "config.json", tmp_path)
    weights = {k: x for k, x in load_file(xclip / "model.safetensors").items() if "mit." not in k}
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="damaged, or not X-CLIP"):
        extractor(tmp_path)


def test_both_extractors_train_label_and_publish_through_the_same_commands(
    xclip, gestures, probe, tmp_path
):
    found, model = probe.listen(FeaturesArray, "features"), tmp_path / "model"
    probe.start("node", "features", backbone="both", xclip=xclip, max_people=0)
    shutil.copytree(gestures / "cache", tmp_path / "cache")
    options = "--backbone", "both", "--xclip", xclip, "--cache", tmp_path / "cache"
    aol("train", "action", gestures / "clips", *options, "--out", model)
    layout = ActionModel.load(model).layout
    assert [part.name for part in layout.parts][-2:] == ["close_up", "video"]
    options = "--model", model, "--xclip", xclip, "--observe", 0.5, "--out", tmp_path / "labels"
    aol("action", gestures / "clips" / "up" / "0.MP4", *options)
    assert next(csv.DictReader((tmp_path / "labels").read_text().splitlines()))["label"] == "up"

    images, frames = probe.connect(Image, "image"), list(Video(gestures / "up.mp4"))
    for number in range(0, 12, 2):
        message = to_image_message(frames[number], Header())
        message.header = header(10**9 + number * 10**9 // 30)
        images.publish(message)
        probe.until(lambda count=number // 2: len(found) > count)
    *_, (_, offline) = stream(extractor(xclip, "both"), ClipEntry(gestures / "up.mp4"), 0.5)
    assert to_features(found[-1], layout)[""] == pytest.approx(offline, abs=1e-3)
