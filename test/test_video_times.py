"""A video's own timestamps, and videos that are damaged or too large."""

import os
import struct
import zlib
from fractions import Fraction
from types import SimpleNamespace
from unittest.mock import Mock

import av
import numpy as np
import pytest
from helpers import aol, frames_of, refusal

from aol_ros.common.errors import InputError
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.clip_features import FeatureCache
from aol_ros.recordings.clip_lists import ClipEntry
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.video import Video, open_footage

STEADY = list(range(40))
SLOWING = [*range(20), *range(20, 60, 2)]  # thirtieths of a second


def film(path, ticks, codec="libx264", skip=0, **options):
    """Each frame has its number of white columns. The first `skip` packets are lost."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=30)
        stream.width, stream.height, stream.codec_context.gop_size = 64, 48, 10
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        packets = []
        for number, tick in enumerate(ticks):
            image = np.zeros((48, 64, 3), np.uint8)
            image[:, :number] = 255
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            packets += stream.encode(frame)
        container.mux((packets + stream.encode())[skip:])
    return path


def number_of(image):
    return np.count_nonzero(image[24, :, 0] > 127)


def tracks(folder, frames=40):
    (folder / "tracks.txt").write_text(f"1,1,30,20,9,18\n{frames},1,30,20,9,18\n")
    return folder / "tracks.txt"


def ticks_of(detections):
    stamps = np.array([each.stamp_ns for each in detections])
    return (stamps - stamps[0]) * 30e-9


def played(recording):
    return ticks_of(shot.detections for shot in recording.shots())


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.avi", "mpeg4")],
)
def test_frames_have_their_own_times_and_a_constant_rate_is_not_rounded(tmp_path, name, codec):
    slowing = MotRecording(tracks(tmp_path), video=Video(film(tmp_path / name, SLOWING, codec)))
    assert played(slowing) == pytest.approx(SLOWING, abs=0.03)
    steady = MotRecording(tracks(tmp_path), video=Video(film(tmp_path / name, STEADY, codec)))
    assert (steady.fps, steady.remarks) == (30, [])
    assert played(steady) == pytest.approx(STEADY, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "shift", "skip"), [("trimmed.mp4", 5, 0), ("joined late.ts", 0, 3)]
)
def test_frames_that_are_never_shown_have_no_time(tmp_path, name, shift, skip):
    video = Video(film(tmp_path / name, [tick - shift for tick in SLOWING], skip=skip))
    shown = np.array([SLOWING[number_of(image)] for image in video])
    assert shown[0] > 0
    assert 30 * video.timeline.times == pytest.approx(shown - shown[0], abs=0.03)


def test_a_bare_stream_has_its_codecs_rate_or_needs_one(tmp_path):
    assert Video(film(tmp_path / "a.h264", STEADY)).fps == 30
    with pytest.raises(InputError, match="needs --fps F, for the video does not tell its rate"):
        MotRecording(tracks(tmp_path), video=Video(film(tmp_path / "a.mjpeg", STEADY, "mjpeg")))


def test_a_phones_video_stands_upright(tmp_path):
    data = film(path := tmp_path / "a.mp4", STEADY).read_bytes()
    matrix = data.index(b"tkhd") + 44
    quarter_turn = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data[:matrix] + quarter_turn + data[matrix + 20 :])
    assert Video(path).size == (48, 64)


def test_a_given_rate_wins_over_timestamps_and_those_over_seqinfo(tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=25\nimWidth=64\nimHeight=48\n")
    video = Video(film(tmp_path / "a.mp4", SLOWING))
    assert played(MotRecording(tracks(tmp_path), video=video)) == pytest.approx(SLOWING)
    given = MotRecording(tracks(tmp_path), 30, video=video)
    assert played(given) == pytest.approx(STEADY)
    assert given.remarks == ["played at 30 Hz, though the video's rate varies around 20.17"]


def test_convert_keeps_the_timestamps(tmp_path):
    video = film(tmp_path / "a.mp4", SLOWING)
    said = aol("convert", tracks(tmp_path, 30), "--video", video, "--out", tmp_path / "bag").stderr
    assert "the tracks end after 30 of the video's 40 frames" in said
    frames = frames_of(BagRecording(tmp_path / "bag"))
    assert ticks_of(frame.detections for frame in frames) == pytest.approx(SLOWING)


def test_a_video_that_is_cut_off_is_refused_before_any_frame_is_played(tmp_path):
    path = film(tmp_path / "a.mp4", STEADY, "mjpeg", movflags="faststart")
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(InputError, match=r"a.mp4: is cut off after \d+ frames; the tracks have 40"):
        MotRecording(tracks(tmp_path), video=Video(path))


@pytest.mark.parametrize(("ticks", "fps"), [(STEADY, 30), (SLOWING, 1000)])
def test_a_clip_is_sampled_by_its_timestamps(tmp_path, ticks, fps):
    layout = SimpleNamespace(extractor="columns")
    backbone = Mock(
        layout=layout, reads_window=False, scene=lambda sample: np.array([number_of(sample.image)])
    )
    cache = FeatureCache(SimpleNamespace(backbones=[backbone], layout=layout), tmp_path, 1)
    clip = cache.scene(ClipEntry(film(tmp_path / "a.mp4", ticks)))
    even = [tick for tick in ticks if tick % 2 == 0]
    assert (clip.fps, clip.seen(0.5)) == (fps, len(even) // 2)
    assert 30 * clip.times == pytest.approx(even, abs=0.03)
    assert clip.features[:, 0].tolist() == [ticks.index(tick) for tick in even]


def test_action_refuses_the_extractors_options_for_features(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 3)))
    words = "action", "a.npy", "--threads", 2, "--out", "out"
    assert "--threads has no use with .npy" in refusal(*words, cwd=tmp_path)


@pytest.mark.parametrize("side", [9000, 60000])
@pytest.mark.parametrize("name", [".", "1.png"])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, name, side):
    chunks = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT", b"IEND"
    body = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "1.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    with pytest.raises(InputError, match="over the limit of 40 megapixels"):
        open_footage(tmp_path / name)
