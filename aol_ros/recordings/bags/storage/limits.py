"""The limits on bags, which keep a damaged or hostile one from taking the machine's memory."""

MIB, GIB = 2**20, 2**30

MESSAGE_BYTES = 512 * MIB  # also of a compressed chunk. 8K in three floats a pixel is 380 MiB.
MESSAGE_PARTS = 1_000_000  # nested messages, each a Python object. A detection has about 14.
TOPICS = 10_000
DESCRIPTION_BYTES = 128 * MIB  # of all the names and definitions in one file
DEFINITION_CHARACTERS = 256 * 1024
DEFINITION_FIELDS = 5_000
METADATA_BYTES = 16 * MIB
METADATA_VALUES = 1_000_000
NESTING = 32  # in YAML and in definitions
# A compressed file is refused if it unpacks to more than both of these.
UNPACKED_BYTES = 4 * GIB
UNPACKED_RATIO = 1000


class LimitError(Exception):
    """Unlike damage, which is read around, this ends the reading."""


def check(amount: int, limit: int, what: str, unit: str = "") -> None:
    """`what` reads on into the limit, as in "a message has" "more than 512 MiB"."""
    if amount > limit:
        stated = f"{limit:,} {unit}" if unit else f"{limit // MIB:,} MiB"
        raise LimitError(f"{what} more than the limit of {stated}")
