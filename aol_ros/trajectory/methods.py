"""Variants of Adaptive Online Learning, as combinations of ingredients."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Method:
    # How the master trains.
    replay: bool = True  # else on the newest samples alone, at the paper's rate
    partial_futures: bool = True  # also on samples whose future is still arriving
    rehearsal: bool = True  # also on what the pretrained network expects of other people
    mirroring: bool = True
    averaging: bool = True  # hand out a running average of the weights
    rollback: bool = True  # start again from a member that is far better
    # Who is asked.
    copies: bool = True  # of the master, as members of the pool
    contexts: bool = True  # keep the pretrained and the unusual members, not the recently used
    lines: bool = True  # straight lines are weighed with the members
    gating: bool = (
        True  # weigh for each kind of person; unfamiliar kinds get the pretrained network
    )
    blending: bool = True  # else the one that was best on the latest outcomes answers alone


_NEWEST = Method(
    replay=False,
    rehearsal=False,
    partial_futures=False,
    mirroring=False,
    averaging=False,
    rollback=False,
)
_PAPER = replace(_NEWEST, contexts=False, lines=False, gating=False, blending=False)
METHODS = {
    "default": Method(),
    "lone_master": Method(copies=False, lines=False, gating=False),
    "paper": _PAPER,
    "b_aol": replace(_PAPER, copies=False),
}
