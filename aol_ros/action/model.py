"""An action model: its classes, the features that it needs, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from torch import nn

from aol_ros.action.familiarity import Familiarity
from aol_ros.action.recipes import Recipe
from aol_ros.action.recognizer import Recognizer, Tuning
from aol_ros.action.types import BACKGROUND, UNDECIDED, Layout, Part
from aol_ros.common.tensor_files import Format

JHMDB = "jhmdb"
SHIPPED = Path(__file__).with_name(f"{JHMDB}.safetensors")
FORMAT = Format("aol_ros.action", 2, "a model from `aol train action`")
SURENESS = 4  # the power to which probabilities are raised before they are summed over a clip


@dataclass(frozen=True)
class ActionModel:
    layout: Layout
    classes: tuple[str, ...]
    scene: Recognizer
    # Reads a person's features followed by the whole image's. Trained only where boxes were given.
    person: Recognizer | None = None

    def save(self, path: Path) -> None:
        heads = {"scene": self.scene, **({"person": self.person} if self.person else {})}
        header = {
            **asdict(self.layout),
            "classes": self.classes,
            "recipe": asdict(self.scene.recipe),
            "heads": {name: asdict(head.tuning) for name, head in heads.items()},
        }
        FORMAT.write(path, header, nn.ModuleDict(heads).state_dict())

    @classmethod
    def load(cls, name: str | Path = JHMDB) -> "ActionModel":
        """The model in that file, or the shipped one by its name."""
        path = Path(name).expanduser()
        with FORMAT.read(SHIPPED if name == JHMDB and not path.is_file() else path) as (
            header,
            weights,
        ):
            layout = Layout(header["extractor"], tuple(Part(**p) for p in header["parts"]))
            classes = tuple(header["classes"])
            heads = {}
            for head, tuning in header["heads"].items():
                read = layout.parts if head == "scene" else layout.person_parts
                heads[head] = Recognizer(Recipe(**header["recipe"]), read, classes)
                heads[head].tuning = Tuning(**tuning)
                if f"{head}.familiarity.limits" in weights:
                    heads[head].familiarity = Familiarity(read)
            nn.ModuleDict(heads).load_state_dict(weights)
            return cls(layout, classes, **heads)


def surest_action(trace: np.ndarray, classes: Sequence[str]) -> tuple[str, float]:
    """A whole clip's label and its peak probability, from probabilities (moments, classes).

    Confident moments count most, so a short action is not outvoted by the rest of the clip.
    """
    label, _ = likeliest_action((trace**SURENESS).sum(axis=0), classes)
    return label, float((trace if label == UNDECIDED else trace[:, classes.index(label)]).max())


def likeliest_action(probabilities: np.ndarray, classes: Sequence[str]) -> tuple[str, float]:
    """The most probable class other than the background, and its probability.

    For an unfamiliar picture all are equally probable, and the answer is UNDECIDED.
    """
    best = int(np.where(np.array(classes) == BACKGROUND, -1, probabilities).argmax())
    return classes[best] if np.ptp(probabilities) else UNDECIDED, float(probabilities[best])
