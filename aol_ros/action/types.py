"""What goes into the action models, and what comes out."""

from dataclasses import dataclass, replace

import numpy as np

from aol_ros.common.errors import InputError

SCENE = ""  # the id of the whole image
SURROUNDINGS_WEIGHT = 0.6  # of the whole image's features, relative to a person's own
UNDECIDED = "undecided"
BACKGROUND = "background"  # the class of clips in which nothing of interest happens


@dataclass(frozen=True)
class Part:
    """A slice of a feature vector. It is NaN in a frame that lacks it."""

    name: str  # of its field in the Features message
    length: int
    weight: float = 1.0  # its share in a linear classifier's decision
    rooted: bool = False  # take its square root, so that a few large activations do not dominate
    lasting: bool = True  # also pool it over about a second, as suits motion
    scene_only: bool = False  # computed for the whole image, but not for people
    windowed: bool = False  # it sums up the last few images itself, so only its latest value counts


@dataclass(frozen=True)
class Layout:
    extractor: str
    parts: tuple[Part, ...]

    @property
    def person_parts(self) -> tuple[Part, ...]:
        """The parts of the vector that `in_surroundings` returns."""
        own = [part for part in self.parts if not part.scene_only]
        return (*own, *(replace(part, weight=SURROUNDINGS_WEIGHT * part.weight) for part in own))

    def in_surroundings(self, person: np.ndarray, scene: np.ndarray) -> np.ndarray:
        """A person's features (..., d), followed by the whole image's."""
        shared = np.concatenate([np.full(part.length, not part.scene_only) for part in self.parts])
        return np.concatenate([person[..., shared], scene[..., shared]], axis=-1)

    def require(self, extractor: str) -> None:
        if extractor != self.extractor:
            raise InputError(
                f"the model was trained on features from {self.extractor!r},"
                f" but these are from {extractor[:100]!r}"
            )


@dataclass(frozen=True)
class Clip:
    """The features of a video's sampled frames."""

    frames: np.ndarray  # (t,) their numbers, from 0
    length: int  # frames in the whole video
    fps: float
    features: np.ndarray  # (t, d)
    label: str = ""
    group: str = ""  # clips that share people or a place, and so are held out together

    @property
    def times(self) -> np.ndarray:
        return self.frames / self.fps

    def seen(self, fraction: float) -> int:
        """How many of the sampled frames lie in that first fraction of the video."""
        return int(np.searchsorted(self.frames, frames_seen(self.length, fraction)))


@dataclass(frozen=True)
class ActionLabel:
    id: str
    label: str | None  # None while undecided
    confidence: float
    probabilities: np.ndarray
    observed: float  # seconds
    crossing: float = np.nan  # the probability; NaN where it does not apply


def frames_seen(length: int, fraction: float) -> int:
    return max(1, int(length * fraction + 1e-9))
