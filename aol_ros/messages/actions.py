"""Features and labels to ROS messages, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from std_msgs.msg import Header

from aol_ros.action.types import ActionLabel, Layout
from aol_ros.common.clock import nanoseconds
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import MAX_ID_LENGTH, MAX_PEOPLE
from aol_ros.display.captions import describe
from aol_ros.messages.cdr.writing import header_fields
from aol_ros.messages.predictions import floats, writer_of
from aol_ros.messages.types import ACTIONS
from aol_ros.msg import Action, ActionArray, Features, FeaturesArray

LARGEST_VALUE = 1e12  # whose square still fits a float32


def to_features_message(
    features: Mapping[str, np.ndarray], serials: Mapping[str, int], layout: Layout, header: Header
) -> FeaturesArray:
    message = FeaturesArray(header=header, extractor=layout.extractor)
    ends = np.cumsum([part.length for part in layout.parts])
    for name, vector in features.items():
        pieces = zip(layout.parts, np.split(vector, ends[:-1]), strict=True)
        fields = {part.name: floats(x) for part, x in pieces if not np.isnan(x[0])}
        message.subjects.append(Features(id=name, serial=serials.get(name, 0), **fields))
    return message


def to_features(message: FeaturesArray, layout: Layout) -> dict[str, np.ndarray]:
    layout.require(message.extractor)
    if len(message.subjects) > MAX_PEOPLE:
        raise InputError(f"{len(message.subjects)} subjects, where the limit is {MAX_PEOPLE}")
    features = {}
    for subject in message.subjects:
        if len(subject.id) > MAX_ID_LENGTH:
            raise InputError(f"an id is longer than {MAX_ID_LENGTH} characters")
        pieces = []
        for part in layout.parts:
            piece = np.asarray(getattr(subject, part.name))
            if not len(piece) and part is not layout.parts[0]:
                piece = np.full(part.length, np.nan)
            elif len(piece) != part.length:
                raise InputError(f"`{part.name}` has {len(piece)} elements, not {part.length}")
            elif not (np.abs(piece) < LARGEST_VALUE).all():
                raise InputError(f"`{part.name}` holds values that are huge or not finite")
            pieces.append(piece)
        features[subject.id] = np.concatenate(pieces)
    return features


def write_actions(labels: Sequence[ActionLabel], classes: Sequence[str], header: Any) -> bytes:
    each = {
        "id": [label.id for label in labels],
        "label": [label.label or Action.UNDECIDED for label in labels],
        "confidence": [label.confidence for label in labels],
        "probabilities": [label.probabilities.astype("<f4").tobytes() for label in labels],
        "observed": [label.observed for label in labels],
        "crossing": [label.crossing for label in labels],
    }
    return writer_of(ACTIONS)(
        header_fields(nanoseconds(header.stamp), header.frame_id)
        | {"classes": classes}
        | {f"actions.{name}": column for name, column in each.items()}
    )


def to_captions(message: ActionArray) -> dict[str, str]:
    """For each subject of whom there is something to say."""
    labels = ((each, each.label * (each.label != Action.UNDECIDED)) for each in message.actions)
    captions = {each.id: describe(label, each.confidence, each.crossing) for each, label in labels}
    return {name: caption for name, caption in captions.items() if caption}
