"""Each person's colour, which is the same in the overlay and in RViz."""

from zlib import crc32

Colour = tuple[int, int, int]  # blue, green, red

PALETTE = (
    (255, 200, 40),
    (40, 170, 255),
    (110, 235, 90),
    (200, 110, 255),
    (60, 235, 255),
    (255, 150, 170),
    (210, 245, 80),
    (110, 110, 255),
)
WHITE, GREY, INK = (255, 255, 255), (170, 170, 170), (25, 25, 25)
SKY, AMBER = (255, 215, 160), (60, 190, 255)  # what a camera sees, and warnings
BACKDROP = (46, 39, 35)  # where there is no image


def colour_of(name: str) -> Colour:
    return PALETTE[crc32(name.encode()) % len(PALETTE)]


def faded(colour: Colour, opacity: float) -> Colour:
    """As it would look over the backdrop."""
    blue, green, red = (round(b + opacity * (c - b)) for c, b in zip(colour, BACKDROP, strict=True))
    return blue, green, red
