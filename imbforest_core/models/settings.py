"""What a user may set about a model, in one frozen form that can key a result."""

from dataclasses import dataclass

MAJORITY_RATIO = 10.0
"""The majority rows that each tree draws per event when a table is subsampled (Theorem 4)."""


@dataclass(frozen=True)
class ModelSettings:
    """None leaves a setting at the method's own default."""

    trees: int | None = None
    max_features: float | int | str | None = None
    min_samples_leaf: int = 1
    criterion: str = "gini"
    majority_ratio: float | None = None
    """RFQ and RF only: each tree draws this many majority rows per event (Theorem 4)."""
    seed: int = 0
