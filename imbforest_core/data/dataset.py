"""A table made ready for modelling: outcome, event and column roles are settled."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.choices import Choices
from imbforest_core.data.cohort.censoring import Loss
from imbforest_core.data.cohort.flow import Step
from imbforest_core.data.cohort.follow_up import HorizonRisk
from imbforest_core.data.rows import Rows
from imbforest_core.data.schema import Schema
from imbforest_core.data.traps.policy import Precaution
from imbforest_core.reading.columns import Role
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.text import quoted


@dataclass(frozen=True)
class ColumnSummary:
    """What became of one column of the file."""

    name: str
    role: Role
    missing: int
    """Among the rows that have an outcome."""
    reason: str = ""
    """Why it is ignored."""
    notices: tuple[str, ...] = ()
    """Its odd cells, and what was done with them."""
    case_variants: tuple[str, ...] = ()
    """Labels that differ only in letter case and were kept apart."""
    is_guessed: bool = False
    """It is ignored for what it looks like, and not by any choice."""
    is_identifier: bool = False
    """It says who a row is about: a number, a code or a name."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The cohort's rows that have an outcome. Per-row fields share one order and a RangeIndex."""

    name: str
    key: str
    """Digest of the file's bytes and of every choice made about it: the key of all results."""
    X: pd.DataFrame
    """The predictors: float64 columns (NaN is missing) and `category` columns of text."""
    per_row: Rows
    labels: pd.Series
    """The outcome's own classes, as a `category` of text."""
    outcome: str
    event: str
    table: pd.DataFrame
    """Every column of the file, typed like `X`, ignored ones too. Identifiers are text."""
    row_numbers: NDArray[np.int64]
    """Each row as the user finds it in their file."""
    schema: Schema
    """How the predictors and the outcome were read."""
    group_column: str | None = None
    """The identifier behind `groups`, whether it was named or found."""
    grouped_by: tuple[str, ...] = ()
    """Every column behind `groups`. There are none if they only keep copies together."""
    test: "Dataset | None" = None
    """A separate test file or the rows held out, read with this one's types."""
    held_out_by: str | None = None
    """The condition that the rows of `test` meet, if from the same file; as `conditions`."""
    site_column: str | None = None
    all_classes: bool = False
    """Model every class of `labels` where a page can, not the event against the rest."""
    rows_without_outcome: int = 0
    """In the cohort. It includes those whose follow-up ended too early."""
    flow: tuple[Step, ...] = ()
    """From the rows in the file to these."""
    horizon_risk: HorizonRisk | None = None
    loss: Loss | None = None
    """Both are for an outcome from follow-up."""
    weighting: str = ""
    """Completes "weighted ...". Empty if the rows weigh the same."""
    caution: str = ""
    """Why held-out figures that are measured on these rows may be too good. Usually empty."""
    warnings: tuple[str, ...] = ()
    columns: tuple[ColumnSummary, ...] = ()
    """Every column but the outcome, in the file's order."""
    precautions: tuple[Precaution, ...] = ()
    """The traps that were seen, those of the test set too, and what was done about each."""
    conditions: tuple[str, ...] = ()
    """The cohort's, fit to publish: an identifier's value is withheld."""
    identifiers: tuple[str, ...] = ()
    """Columns whose values may identify a patient: numbers, codes, names and free text."""
    file_digest: str = ""
    """SHA-256 of the file's bytes."""
    choices: Choices = field(default_factory=Choices)
    """Those that built it, with the outcome and the event filled in."""
    read_options: ReadOptions = field(default_factory=ReadOptions)
    missing_codes: tuple[MissingCode, ...] = ()
    """Those that were declared, and those that were found."""
    encoding: str | None = None
    """Of a text file, whether it was chosen or found."""

    @property
    def y(self) -> NDArray[np.bool_]:
        return self.per_row.y

    @property
    def groups(self) -> NDArray[np.int64] | None:
        return self.per_row.groups

    @property
    def sites(self) -> pd.Categorical | None:
        """Each row's site, where sites are to be left out one at a time."""
        return self.per_row.sites

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def X_lost(self) -> pd.DataFrame:
        """The predictors of those who were lost before the horizon, and so are not in `X`."""
        return self.X.iloc[:0] if self.per_row.follow_up is None else self.per_row.follow_up.X_lost

    @property
    def preparation(self) -> tuple[str, ...]:
        """What was done with the table, and what the user overruled, in sentences."""
        return tuple(map(str, self.precautions))

    @property
    def groups_name(self) -> str:
        """Completes "groups of ...". Empty without groups."""
        if self.groups is None:
            return ""
        return quoted(self.grouped_by[0]) if self.grouped_by else "copies"

    @property
    def independent_events(self) -> int:
        """The events or, with groups, the groups that have one."""
        return self.events if self.groups is None else len(np.unique(self.groups[self.y]))

    @property
    def prevalence(self) -> float:
        """With weights, it is not `events` over `rows`, which count real patients."""
        return self.per_row.prevalence

    @property
    def imbalance_ratio(self) -> float:
        """Undefined (NaN) for a test file that has no events."""
        weights = self.per_row.each_weight
        return float(weights[~self.y].sum() / weights[self.y].sum()) if self.events else np.nan
