"""The features of video clips, as the `features` node would have published them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from aol_ros.action.features.crops import around
from aol_ros.action.features.extractor import Backbone, Extractor
from aol_ros.action.features.sampling import PERIOD_S, WINDOW_S, ImageSampler
from aol_ros.action.types import Clip, frames_seen
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.common.sizes import MAX_FEATURES
from aol_ros.recordings.clip_lists import Boxes, ClipEntry
from aol_ros.recordings.video import Video, read_timeline

TICKS_PER_S = 1000.0  # a clip whose rate varies counts these in place of frames
LEAST_DECODED = 0.9  # of a video's frames; some packets never hold one


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aol_ros", "features")


def stream(
    extractor: Extractor, entry: ClipEntry, observe: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The time and the whole image's features of each sampled frame up to `observe`.

    Nothing is kept, so the video may be of any length.
    """
    reader = _ClipReader(entry)
    for tick, features in reader.read(extractor.backbones, None, observe, until=observe):
        yield tick / reader.fps, features


class FeatureCache:
    """Keyed by content, so that a clip may be moved, and one that was edited is read again.

    `observe` is the fraction of a clip at which its features must be fresh.
    """

    def __init__(self, extractor: Extractor, folder: Path, observe: float) -> None:
        self._backbones, self._folder, self._observe = extractor.backbones, folder, observe
        self.layout = extractor.layout

    def scene(self, entry: ClipEntry) -> Clip:
        return _join([self._clip(each, entry, None) for each in self._backbones])

    def person(self, entry: ClipEntry, boxes: Boxes) -> Clip:
        """The actor's features, followed by the whole image's."""
        actor = _join([self._clip(each, entry, boxes) for each in self._backbones])
        return replace(
            actor, features=self.layout.in_surroundings(actor.features, self.scene(entry).features)
        )

    def _clip(self, backbone: Backbone, entry: ClipEntry, boxes: Boxes | None) -> Clip:
        facts = (
            backbone.layout.extractor,
            entry.fps,
            [(k, *v.tolist()) for k, v in (boxes or {}).items()],
            # The video network rounds to 8 bits on a CPU, and a model could learn that difference.
            *([self._observe, backbone.device] if backbone.reads_window else []),
            *([TICKS_PER_S] if not entry.fps and read_timeline(entry.path).varies else []),
        )
        path = self._folder / f"{_digest(entry.path, facts)}.safetensors"
        try:
            stored = load_file(path)
        except (FileNotFoundError, SafetensorError):
            reader = _ClipReader(entry)
            rows = reader.read([backbone], boxes, self._observe, until=1)
            found = {tick: features.astype(np.float16) for tick, features in rows}
            stored = {
                "frames": np.array(list(found)),
                "video": np.array([reader.length, reader.fps]),
                "features": np.array(list(found.values())),
            }
            with staged(path) as draft:
                save_file(stored, draft)
        length, fps = stored["video"].tolist()
        return Clip(
            stored["frames"], int(length), fps, stored["features"], entry.label, entry.group
        )


class _ClipReader:
    def __init__(self, entry: ClipEntry) -> None:
        self._video = Video(entry.path)
        self._ticks, self.length, self.fps = _ticks(self._video, entry.fps)

    def read(
        self, backbones: Sequence[Backbone], boxes: Boxes | None, observe: float, until: float
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Ticks and features, around the actor where there is a box.

        A video network's features hold until it looks again.
        """
        ticks = [tick for tick in self._ticks if tick < frames_seen(self.length, until)]
        ends = _window_ends(ticks, self.fps, frames_seen(self.length, observe))
        sampler: ImageSampler[np.ndarray] = ImageSampler(any(b.reads_window for b in backbones))
        latest = {}
        for number, (tick, image) in enumerate(zip(ticks, self._video, strict=False)):
            due = [each for each in backbones if tick in ends or not each.reads_window]
            if (sample := sampler.offer(tick / self.fps, image)) and due:
                region = around(boxes[number], image) if boxes and number in boxes else None
                for each in due:
                    latest[each] = each.person(sample, region) if region else each.scene(sample)
                yield tick, np.concatenate([latest[each] for each in backbones])


def _ticks(video: Video, fps: float | None) -> tuple[list[int], int, float]:
    """When each frame is shown, the clip's length in that unit, and that unit's rate."""
    count, times = video.count_frames(), video.timeline.times
    if count < LEAST_DECODED * video.stated_frames - 1:
        raise InputError(
            f"{video.path}: is damaged: only {count} of its {video.stated_frames} frames can be"
            " decoded"
        )
    if fps or times is None:
        return list(range(count)), count, fps or video.fps
    ticks = np.rint(times[:count] * TICKS_PER_S).astype(int).tolist()
    return ticks, ticks[-1] + round(TICKS_PER_S / video.fps), TICKS_PER_S


def _window_ends(ticks: Sequence[int], fps: float, observed: int) -> set[int]:
    """Where a video network looks: at one window after another, and at the last frame observed."""
    sampler: ImageSampler[None] = ImageSampler()
    sampled = [number for number in ticks if sampler.offer(number / fps, None)]
    ends = [max(number for number in sampled if number < observed), 0]
    for number in sampled:
        if number - ends[-1] > WINDOW_S * fps:
            ends.append(number)
    return set(ends)


def _join(clips: Sequence[Clip]) -> Clip:
    """At the first one's frames. The others' features hold until their next."""
    frames = clips[0].frames
    held = [clip.features[np.searchsorted(clip.frames, frames, "right") - 1] for clip in clips]
    return replace(clips[0], features=np.hstack(held))


def read_own_features(entry: ClipEntry) -> Clip:
    """A user's own features: an array with a row for each frame, at 15 Hz."""
    expected = "expected finite numbers with a row for each frame, as numpy.save writes them"
    try:
        mapped = np.load(entry.path, mmap_mode="r")
        if mapped.ndim == 2 and mapped.shape[1] > MAX_FEATURES:
            raise InputError(f"{entry.path}: has {mapped.shape[1]} features, over {MAX_FEATURES}")
        features = np.array(np.asarray_chkfinite(mapped, dtype=np.float32))
    except (AttributeError, EOFError, TypeError, ValueError) as error:
        raise InputError(f"{entry.path}: {expected}") from error
    if features.ndim != 2 or not features.size:
        raise InputError(f"{entry.path}: has the shape {features.shape}; {expected}")
    count = len(features)
    return Clip(np.arange(count), count, 1 / PERIOD_S, features, entry.label, entry.group)


def _digest(path: Path, facts: Iterable[object]) -> str:
    digest = sha256(repr(facts).encode())
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
