"""Tidy tables that let a person check how their data were understood."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from imbforest_core.data.cohort.weights import as_patients
from imbforest_core.data.dataset import Dataset
from imbforest_core.formatting import percent
from imbforest_core.reading.reasons import briefly
from imbforest_core.reading.table import Table, unique_names
from imbforest_core.text import counted, joined, quoted

MOST_COLUMNS_SHOWN = 200
_LEVELS_SHOWN = 4


def class_counts(dataset: Dataset) -> pd.DataFrame:
    """A row a class, commonest first: class, counts_as, rows, share."""
    counts = dataset.labels.value_counts()
    return pd.DataFrame(
        {
            "class": counts.index.astype(str),
            "counts_as": np.where(counts.index == dataset.event, "event", "other"),
            "rows": counts.to_numpy(),
            "share": counts.to_numpy() / dataset.rows,
        }
    )


def column_overview(dataset: Dataset) -> pd.DataFrame:
    """A row a column: column, role, missing, values, note."""
    numbers = dataset.table.select_dtypes("number")
    ranges = dict(zip(numbers, zip(numbers.min(), numbers.max(), strict=True), strict=True))

    def values(name: str) -> str:
        if name in ranges:
            low, high = ranges[name]
            return "" if np.isnan(low) else " to ".join(map(_bound, (low, high)))
        levels = dataset.table[name].dtype.categories
        more = f", … ({len(levels):,} in all)" if len(levels) > _LEVELS_SHOWN else ""
        if name in dataset.identifiers:
            levels = dataset.table[name].dropna().head(100).unique()
        return ", ".join(levels[:_LEVELS_SHOWN]) + more

    rows = [
        (c.name, c.role, c.missing, values(c.name), c.reason or "; ".join(c.notices))
        for c in dataset.columns
    ]
    return pd.DataFrame(rows, columns=["column", "role", "missing", "values", "note"])


def _bound(value: float) -> str:
    """Without a separator in four digits, which may be a year."""
    return format(value, ".7g" if abs(value) < 10_000 else ",.7g")


def first_rows(dataset: Dataset, rows: int) -> pd.DataFrame:
    """The top of the table as it was understood, outcome first, indexed by row number."""
    others = [column.name for column in dataset.columns[: MOST_COLUMNS_SHOWN - 1]]
    head = dataset.table.head(rows)[[dataset.outcome, *others]]
    # As plain text, or every category of the whole table would travel with these few rows.
    head = head.astype(dict.fromkeys(head.select_dtypes("category"), "str"))
    return head.set_axis(dataset.row_numbers[:rows])


def first_cells(table: Table, rows: int) -> pd.DataFrame:
    """The top of the table as the file has it, indexed by row number."""
    places = np.arange(min(rows, table.rows))
    return table.to_frame(places).iloc[:, :MOST_COLUMNS_SHOWN].set_axis(table.row_numbers[places])


def flow_table(dataset: Dataset) -> pd.DataFrame:
    """From the rows in the file to those analysed: step, excluded, remaining."""
    steps = [(step.label, step.excluded, step.remaining) for step in dataset.flow]
    steps.append(("Rows analysed", 0, dataset.rows))
    return pd.DataFrame(steps, columns=["step", "excluded", "remaining"])


def site_counts(dataset: Dataset) -> pd.DataFrame:
    """A row a site: site, rows, events."""
    counts = pd.Series(dataset.y).groupby(dataset.sites).agg(rows="size", events="sum")
    return counts.rename_axis("site").reset_index().astype({"site": "str"})


def rows_left_out(dataset: Dataset, table: Table, most: int | None = None) -> pd.DataFrame:
    """The file's own cells for each row that is not analysed, after its number and the reason."""
    table = as_patients(table, dataset.choices.weight, dataset.choices.weight_kind)
    places = np.concatenate([step.places for step in dataset.flow])
    reasons = np.repeat([s.label for s in dataset.flow], [s.excluded for s in dataset.flow])
    order = np.argsort(places)[:most]
    account = pd.DataFrame({"row": table.row_numbers[places[order]], "reason": reasons[order]})
    frame = pd.concat([account, table.to_frame(places[order])], axis="columns")
    return frame.set_axis(unique_names(list(frame.columns)), axis="columns")


def ignored_by_guess(dataset: Dataset) -> str:
    """A sentence naming the columns that were left out without the user's say, or nothing."""
    names = [f"{quoted(c.name)} ({briefly(c.reason)})" for c in dataset.columns if c.is_guessed]
    return f"Not used to predict: {joined(names, most=8)}." if names else ""


def about_follow_up(dataset: Dataset) -> str:
    """How those who were lost before the horizon are allowed for, or nothing."""
    if (risk := dataset.horizon_risk) is None or (loss := dataset.loss) is None:
        return ""
    if not risk.lost:
        return f"No row was lost before the horizon, so the {risk.name} risk is the same."
    words = (
        f"Follow-up ended before the horizon in {risk.lost:,} of {counted(risk.rows, 'row')}, and "
        "the others are weighted to stand for them."
    )
    if not (loss.depends_on or loss.is_by_site):
        return f"{words} So the prevalence is the {risk.name} risk, {percent(risk.value)}."
    cause = (
        f"the predictors, most on {quoted(loss.depends_on[0])}" if loss.depends_on else "the site"
    )
    return (
        f"{words} The weights allow for loss that depends on {cause}, and give a risk of "
        f"{percent(dataset.prevalence)}. The plain {risk.name} risk is {percent(risk.value)}."
    )


def prevalence_words(dataset: Dataset, written: Callable[[float], str] = percent) -> str:
    """For brackets after a count of events, whose bare share it may not be."""
    return written(dataset.prevalence) + f" when weighted {dataset.weighting}" * bool(
        dataset.weighting
    )
