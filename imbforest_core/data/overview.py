"""Tidy tables that let a person check how their data were understood."""

import numpy as np
import pandas as pd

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
    """A sentence that sets the risk at the horizon beside the prevalence, or nothing."""
    if (risk := dataset.horizon_risk) is None:
        return ""
    if not risk.lost:
        return f"No row was lost before the horizon, so the {risk.name} risk is the same."
    return (
        f"The {risk.name} risk is {percent(risk.value)}: it also counts the "
        f"{counted(risk.lost, 'row')} whose follow-up ended before the horizon."
    )
