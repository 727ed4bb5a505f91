"""Pools the class scores of single frames over time, so that old frames stop counting."""

from dataclasses import dataclass

import numpy as np

INSTANT_S = 1e-4
SPAN_S = 3.0  # under recency pooling, older frames are ignored
INCOMPLETE_WEIGHT = 0.1  # of a frame that lacks a part, such as the first, which has no motion


@dataclass(frozen=True)
class FrameScores:
    """The scores of the frames seen, oldest first, and of the frames generated after the last.

    A frame's score is a sum of terms. The paper's classifier gives one. The ridge classifier gives
    three: a brief term that decays quickly, a lasting term for motion that decays slowly, and one
    for a video network's features, of which only the latest counts.
    """

    times: np.ndarray  # (t,)
    weights: np.ndarray  # (t,)
    scores: np.ndarray  # (t, terms, classes)
    generated: np.ndarray  # (lookahead, terms, classes)


@dataclass(frozen=True)
class Pooling:
    kind: str  # "recency", "average" or "max"
    memory: float  # seconds: the brief term's time constant for "recency", else the window's length
    lasting: float  # seconds: the lasting term's time constant for "recency"

    @property
    def span(self) -> float:
        return SPAN_S if self.kind == "recency" else self.memory

    def __call__(self, frames: FrameScores) -> np.ndarray:
        shares = self.shares(frames.times, frames.weights, len(frames.generated))
        scores = np.concatenate([frames.scores, frames.generated])
        if self.kind == "max":
            return scores[shares[:, 0] > 0].sum(axis=1).max(axis=0)
        return np.einsum("tk,tkc->c", shares[:, : scores.shape[1]], scores)

    def shares(self, times: np.ndarray, weights: np.ndarray, generated: int = 0) -> np.ndarray:
        """Each frame's share (t + generated, 3) in each term."""
        ages = times[-1] - times[:, None]
        seen = weights[:, None] * (ages <= self.span + 1e-4) * np.ones(3)
        ahead = np.ones((generated, 3))
        if self.kind == "recency":
            seen *= np.exp(-ages / (self.memory, self.lasting, INSTANT_S))
            ahead /= max(1, generated)  # together they count as one more frame
        shares = np.vstack([seen, ahead])
        return shares / shares.sum(axis=0)


def frame_weights(features: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(features).any(axis=1), INCOMPLETE_WEIGHT, 1)
