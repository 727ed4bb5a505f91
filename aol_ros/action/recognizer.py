"""Classifies the frames seen and those generated after them; pools and calibrates the scores."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.action.paper.generators import Generator
from aol_ros.action.paper.rbf_mlp import RbfMlp
from aol_ros.action.pooling import FrameScores, Pooling, frame_weights
from aol_ros.action.recipes import Recipe
from aol_ros.action.ridge import RidgeClassifier
from aol_ros.action.types import Clip, Part

CLASSIFIERS = {"ridge": RidgeClassifier, "rbf_mlp": RbfMlp}
MOST_FRAMES = 1000


@dataclass(frozen=True)
class Tuning:
    memory: float = 1.0  # seconds; see Pooling
    lookahead: int = 0  # frames to generate
    sharpness: float = 1.0  # inverse temperature: turns pooled scores into calibrated logits
    threshold: float = 0.0  # the probability that a label needs


@dataclass
class FrameHistory:
    """One subject's recent frames (time, weight, scores) and generator state, bounded in size."""

    frames: deque[tuple[float, float, np.ndarray]] = field(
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

    @property
    def pooling(self) -> Pooling:
        return Pooling(self.recipe.pooling, self.tuning.memory)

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
        pooled, pooling = [], self.pooling
        frames = zip(subjects, frame_weights(features), latest, generated, strict=True)
        for subject, weight, scores, ahead in frames:
            subject.frames.append((time, weight, scores))
            while time - subject.frames[0][0] > pooling.span + 1:
                subject.frames.popleft()
            times, weights, history = map(np.array, zip(*subject.frames, strict=True))
            pooled.append(pooling(FrameScores(times, weights, history, ahead)))
        return self.calibrate(np.array(pooled))

    @torch.inference_mode()
    def pooled_scores(self, clip: Clip, counts: Sequence[int]) -> np.ndarray:
        """The pooled scores (len(counts), classes) after the clip's first `count` frames."""
        x = torch.from_numpy(clip.features[: max(counts)]).float()
        times, weights = clip.times, frame_weights(clip.features)
        scores = self.classifier(x).numpy()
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
        return np.array([self.pooling(frames) for frames in histories])

    def probabilities(self, clip: Clip, counts: Sequence[int]) -> np.ndarray:
        return self.calibrate(self.pooled_scores(clip, counts))

    def calibrate(self, pooled: np.ndarray) -> np.ndarray:
        return softmax(self.tuning.sharpness * pooled)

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
