"""The text above each person, which is the same in the overlay and in RViz."""

LONGEST_ID = 12
NOTABLE_CROSSING = 0.5  # a smaller probability is not shown


def describe(label: str | None, confidence: float, crossing: float) -> str:
    parts = [f"{label} {confidence:.0%}"] if label else []
    if crossing >= NOTABLE_CROSSING:
        parts.append(f"crossing {crossing:.0%}")
    return ", ".join(parts)


def caption_of(name: str, description: str | None) -> str:
    return f"{name[:LONGEST_ID]} {description or ''}".strip()
