"""The ways of building an action model: the default, the paper's, and the paper's ablations."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    classifier: str = "ridge"  # reads all the features; "rbf_mlp" reads only Inception's
    pooling: str = "recency"  # or "average", or "max"
    generator: str = ""  # predicts future features: a key of generators.CELLS, or empty for none
    rbf: bool = False  # whether the generator's output layer is an RBF layer
    adversarial: bool = False  # whether the generator also trains against a discriminator


PAPER = Recipe("rbf_mlp", "max", "feature_mapping", rbf=True, adversarial=True)
RECIPES = {
    "default": Recipe(),
    "default+generator": Recipe(generator="feature_mapping", rbf=True, adversarial=True),
    "paper": PAPER,
    "paper-average": replace(PAPER, pooling="average"),
    "no-generator": Recipe("rbf_mlp", "max"),
    "linear": Recipe("rbf_mlp", "max", "linear"),
    "lstm": Recipe("rbf_mlp", "max", "lstm"),
    "lstm+rbf": Recipe("rbf_mlp", "max", "lstm", rbf=True),
    "lstm+rbf+gan": replace(PAPER, generator="lstm"),
    "feature-mapping": Recipe("rbf_mlp", "max", "feature_mapping"),
    "feature-mapping+rbf": replace(PAPER, adversarial=False),
    "per-feature+rbf": replace(PAPER, generator="per_feature", adversarial=False),
}
