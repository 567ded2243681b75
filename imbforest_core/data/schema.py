"""How a training table was read, so that a test or scoring file is read the same way.

`data.matching.match_table(schema, table)` does that reading, on a table from `data.read`.
Saved models hold a Schema (see `data.stored_schema`), so it has names, types, number style and
category levels, and never a row's values.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.conditions import ORDERINGS
from imbforest_core.data.cohort.follow_up import Endpoint
from imbforest_core.data.cohort.weights import WeightKind
from imbforest_core.data.labels import in_order_of_size
from imbforest_core.reading.description import UNDESCRIBED, Description

_OPPOSITES = {"≥": "<", ">": "≤", "≤": ">", "<": "≥"}


@dataclass(frozen=True)
class Cutoff:
    """Makes two classes of a measured outcome. Its text, such as `≥ 7.5`, names the event."""

    comparison: str
    value: float

    def __str__(self) -> str:
        return f"{self.comparison} {self.value:.15g}"

    @classmethod
    def parse(cls, event: str) -> "Cutoff | None":
        """
        >>> str(Cutoff.parse(">=7.50")), Cutoff.parse("died")
        ('≥ 7.5', None)
        """
        written = event.strip().replace(">=", "≥").replace("<=", "≤")
        found = re.fullmatch(r"([≥>≤<]) *([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)", written)
        return cls(found[1], float(found[2])) if found else None

    @property
    def classes(self) -> tuple[str, str]:
        return str(Cutoff(_OPPOSITES[self.comparison], self.value)), str(self)

    def split(self, values: NDArray[np.float64]) -> pd.Categorical:
        codes = np.where(np.isnan(values), -1, ORDERINGS[self.comparison](values, self.value))
        return pd.Categorical.from_codes(codes, pd.Index(self.classes, dtype="str"))


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    levels: tuple[str, ...] | None = None
    """The categories, in the order of their codes; None for a numeric column."""
    decimal: str = "."
    unit: str = ""
    merged: tuple[tuple[str, str], ...] = ()
    """Labels of the file, each with the level that it was merged into."""
    label: str = ""
    """What the file says that the column holds, as SPSS and Stata files do."""
    description: Description = UNDESCRIBED
    """The rest of what the training file said, as far as new patients are read by it."""

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def shown_levels(self) -> list[str]:
        """In the order in which a reader expects them."""
        return in_order_of_size(self.levels or (), self.description.kind == "scale")

    @property
    def role(self) -> str:
        return "numeric" if self.levels is None else "categorical"


@dataclass(frozen=True)
class Schema:
    predictors: tuple[ColumnSchema, ...]
    outcome: ColumnSchema
    """Numeric when the event is a cut-off; otherwise its levels are the classes."""
    event: str
    left_out: tuple[str, ...] = ()
    """Labels that stand for "no outcome"."""
    follow_up: Endpoint | None = None
    """With it, the outcome's column holds statuses, and its levels are the endpoint's classes."""
    cohort: tuple[str, ...] = ()
    """The conditions that the training rows met, but for any that name a patient."""
    weight: str | None = None
    weight_kind: WeightKind | None = None

    @property
    def cutoff(self) -> Cutoff | None:
        return Cutoff.parse(self.event) if self.outcome.levels is None else None

    @property
    def event_words(self) -> str:
        """The event, with its column if it is a label such as 1, Yes or ≥ 7.5 that says nothing."""
        if self.cutoff:
            return f"{self.outcome.name} {self.event}"
        label = (self.follow_up.events[0] if self.follow_up else self.event).split(" or ")[0]
        is_bare = len(label) < 2 or label.casefold() in ("yes", "no", "true", "false")
        return f"{self.outcome.name} = {self.event}" if is_bare else self.event


def time_column(endpoint: Endpoint) -> ColumnSchema:
    """A length of follow-up, as a new file's is to be read."""
    about = Description("duration") if endpoint.counted_in else UNDESCRIBED
    return ColumnSchema(
        endpoint.time, None, endpoint.decimal, endpoint.counted_in, description=about
    )
