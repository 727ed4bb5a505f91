"""Which weights a state grew from, and what follows when a forecaster starts from others."""

from dataclasses import dataclass

from torch import Tensor, nn

from aol_ros.common.tensor_files import digest, within
from aol_ros.trajectory.ensemble.ensemble import PRETRAINED
from aol_ros.trajectory.learning.master import parameters_of
from aol_ros.trajectory.networks.loading import BUILT_IN, build_network

# What release 0.1 shipped, as it is loaded today. Its states have no record of their weights, so
# these stay when the weights change.
FIRST_SHIPPED = {
    "motion": "3b23a73ccec695c300ca99008eecb318bec55d757e51b21313aefb3a6a3f5618",
    "lstm": "389b47c90392c468cda90169506c10f03e874c3dff7e63f6c8445eceda6a8582",
    "fpl": "a925a094436c4054a0de16b9bacee4f3be452d49d714727b8b5274e740afbf7c",
    "ground": "9ebe4c70d451bd923b6efc7aee93ff233200cefe450d201be0a2387d028dc1d3",
}


@dataclass(frozen=True)
class Origin:
    network: str
    sha256: str | None  # of the parameters, which are all that a state replaces; None if unknown
    shipped: bool  # they came with the network, and not from a file that the user named

    @classmethod
    def of(cls, name: str, network: nn.Module, shipped: bool) -> "Origin":
        return cls(name, digest(parameters_of(network)), shipped)

    @classmethod
    def inferred(cls, name: str, learned: dict[str, Tensor]) -> "Origin":
        """For a state of release 0.1."""
        if learned["counts"][0] == 0:
            weights = within(learned, "master")
        # The paper's methods give one member all the weight, and keep no pretrained one.
        elif len(learned["panel/ranks"]) > 1 and learned["panel/shares"].max() < 1:
            weights = {k: each[PRETRAINED] for k, each in within(learned, "panel/members").items()}
        else:
            return cls(name, None, shipped=True)
        return cls(name, digest(weights), shipped=name not in BUILT_IN)

    def is_displaced_by(self, new: "Origin") -> bool:
        """Whether the user has chosen other weights, by naming a file or by ceasing to."""
        if self.network != new.network:
            return True
        was_shipped = self.shipped or self.sha256 == FIRST_SHIPPED.get(self.network)
        return self.sha256 != new.sha256 and not (was_shipped and new.shipped)

    def is_upgraded_by(self, new: "Origin") -> bool:
        """Whether the network comes with other weights now. For one that is not displaced."""
        if (self.sha256 or FIRST_SHIPPED.get(self.network)) in (None, new.sha256):
            return False
        # A user's network that draws other weights each time it is built has nothing new to offer.
        name = new.network
        return name in BUILT_IN or new == Origin.of(name, build_network(name), shipped=True)
