"""Classifies the frames seen and those generated after them; pools and calibrates the scores."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.action.familiarity import Familiarity
from aol_ros.action.paper.generators import Generator
from aol_ros.action.paper.rbf_mlp import RbfMlp
from aol_ros.action.pooling import FrameScores, Pooling, frame_weights
from aol_ros.action.recipes import Recipe
from aol_ros.action.ridge import RidgeClassifier
from aol_ros.action.types import Clip, Part

CLASSIFIERS = {"ridge": RidgeClassifier, "rbf_mlp": RbfMlp}
MOST_FRAMES = 1000
RECENTLY = Pooling("recency", 0.3, 0.3)  # for familiarity


@dataclass(frozen=True)
class Tuning:
    memory: float = 1.0  # seconds; see Pooling
    lookahead: int = 0  # frames to generate
    sharpness: float = 1.0  # inverse temperature: turns pooled scores into calibrated logits
    threshold: float = 0.0  # the probability that a label needs
    lasting: float = 0.8  # seconds; see Pooling. Models of format 1 have this value


@dataclass
class FrameHistory:
    """One subject's recent frames (time, weight, scores, familiarity) and generator state."""

    frames: deque[tuple[float, float, np.ndarray, float]] = field(
        default_factory=lambda: deque(maxlen=MOST_FRAMES)
    )
    state: Tensor | None = None


class Recognizer(nn.Module):
    def __init__(self, recipe: Recipe, parts: Sequence[Part], classes: Sequence[str]) -> None:
        super().__init__()
        self.recipe, self.tuning = recipe, Tuning()
        self._length = parts[0].length
        self.classifier: nn.Module = CLASSIFIERS[recipe.classifier](parts, classes)
        self.generator = (
            Generator(recipe.generator, self._length, recipe.rbf) if recipe.generator else None
        )
        # Without it, as in a model of format 1, every picture is trusted.
        self.familiarity: Familiarity | None = None

    @property
    def pooling(self) -> Pooling:
        return Pooling(self.recipe.pooling, self.tuning.memory, self.tuning.lasting)

    @torch.inference_mode()
    def update(
        self, subjects: Sequence[FrameHistory], time: float, features: np.ndarray
    ) -> np.ndarray:
        """Add one frame (n, d) to each subject's history. Returns probabilities (n, classes)."""
        x = torch.from_numpy(features).float()
        latest = self.classifier(x).numpy()
        generated = np.empty((len(x), 0, *latest.shape[1:]))
        if self.generator:
            blank = self.generator.blank_state(1)[0]
            states = torch.stack([blank if s.state is None else s.state for s in subjects])
            following, states = self.generator(x[:, None, : self._length], states)
            generated = self._anticipate(self.generator, x, following[:, 0], states)
            for subject, state in zip(subjects, states, strict=True):
                subject.state = state
        pooled, frames = [], zip(frame_weights(features), latest, self._familiar(x), strict=True)
        for subject, frame, ahead in zip(subjects, frames, generated, strict=True):
            subject.frames.append((time, *frame))
            while time - subject.frames[0][0] > self.pooling.span + 1:
                subject.frames.popleft()
            times, weights, history, familiar = map(np.array, zip(*subject.frames, strict=True))
            pooled.append(self._pool(FrameScores(times, weights, history, ahead), familiar))
        return self.calibrate(np.array(pooled))

    @torch.inference_mode()
    def pooled_scores(self, clip: Clip, counts: Sequence[int]) -> np.ndarray:
        """The pooled scores (len(counts), classes) after the clip's first `count` frames."""
        x = torch.from_numpy(clip.features[: max(counts)]).float()
        times, weights = clip.times, frame_weights(clip.features)
        scores, familiar = self.classifier(x).numpy(), self._familiar(x)
        generated = np.empty((len(counts), 0, *scores.shape[1:]))
        if self.generator:
            blank = self.generator.blank_state(1)
            runs = [self.generator(x[None, :count, : self._length], blank) for count in counts]
            following = torch.cat([frames[:, -1] for frames, _ in runs])
            states = torch.cat([state for _, state in runs])
            generated = self._anticipate(self.generator, x[np.array(counts) - 1], following, states)
        histories = (
            FrameScores(times[:count], weights[:count], scores[:count], ahead)
            for count, ahead in zip(counts, generated, strict=True)
        )
        return np.array([self._pool(each, familiar[: len(each.times)]) for each in histories])

    def probabilities(self, clip: Clip, counts: Sequence[int]) -> np.ndarray:
        return self.calibrate(self.pooled_scores(clip, counts))

    def calibrate(self, pooled: np.ndarray) -> np.ndarray:
        return softmax(self.tuning.sharpness * pooled)

    def _familiar(self, x: Tensor) -> np.ndarray:
        return self.familiarity(x).numpy() if self.familiarity else np.ones(len(x))

    def _pool(self, frames: FrameScores, familiar: np.ndarray) -> np.ndarray:
        """The scores shrink as the recent frames become unlike the training clips."""
        if not self.familiarity:
            return self.pooling(frames)
        shares = RECENTLY.shares(frames.times, frames.weights)[:, 0]
        return self.pooling(frames) * self.familiarity.trust(shares @ familiar)

    def _anticipate(
        self, generator: Generator, latest: Tensor, following: Tensor, states: Tensor
    ) -> np.ndarray:
        """The scores of generated frames. Parts that are not generated keep their latest values."""
        future = generator.roll_out(following, states, self.tuning.lookahead)
        rest = latest[:, None, self._length :].expand(-1, future.shape[1], -1)
        return self.classifier(torch.cat([future, rest], dim=-1)).numpy()


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
