"""The features of video clips, as the `features` node would have published them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from aol_ros.action.features.crops import around
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.sampling import PERIOD_S, ImageSampler
from aol_ros.action.types import Clip, frames_seen
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.common.sizes import MAX_FEATURES
from aol_ros.recordings.clip_lists import Boxes, ClipEntry
from aol_ros.recordings.video import Video


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aol_ros", "features")


def extract(
    extractor: Extractor, entry: ClipEntry, boxes: Boxes | None = None, observe: float = 1
) -> Clip:
    """Of the whole image, or around the actor where there is a box. Stops after `observe`."""
    video = Video(entry.path)
    fps, length = entry.fps or video.fps, video.count_frames()
    sampler: ImageSampler[np.ndarray] = ImageSampler()
    found = {}
    for number, image in enumerate(islice(video, frames_seen(length, observe))):
        if sample := sampler.offer(number / fps, image):
            region = around(boxes[number], image) if boxes and number in boxes else None
            found[number] = extractor.person(sample, region) if region else extractor.scene(sample)
    features = np.array(list(found.values()))
    return Clip(np.array(list(found)), length, fps, features, entry.label, entry.group)


class FeatureCache:
    """Keyed by content, so that a clip may be moved, and one that was edited is read again."""

    def __init__(self, extractor: Extractor, folder: Path) -> None:
        self._extractor, self._folder = extractor, folder
        self.layout = extractor.layout

    def scene(self, entry: ClipEntry) -> Clip:
        return self._clip(entry, None)

    def person(self, entry: ClipEntry, boxes: Boxes) -> Clip:
        """The actor's features, followed by the whole image's."""
        actor = self._clip(entry, boxes)
        return replace(
            actor, features=self.layout.in_surroundings(actor.features, self.scene(entry).features)
        )

    def _clip(self, entry: ClipEntry, boxes: Boxes | None) -> Clip:
        facts = (
            self.layout.extractor,
            entry.fps,
            [(k, *v.tolist()) for k, v in (boxes or {}).items()],
        )
        path = self._folder / f"{_digest(entry.path, facts)}.safetensors"
        try:
            stored = load_file(path)
        except (FileNotFoundError, SafetensorError):
            clip = extract(self._extractor, entry, boxes)
            stored = {
                "frames": clip.frames,
                "video": np.array([clip.length, clip.fps]),
                "features": clip.features.astype(np.float16),
            }
            with staged(path) as draft:
                save_file(stored, draft)
        length, fps = stored["video"].tolist()
        return Clip(
            stored["frames"], int(length), fps, stored["features"], entry.label, entry.group
        )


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
