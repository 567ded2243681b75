"""What is suggested where the user has not chosen: which column is the outcome."""

import numpy as np

from imbforest_core.errors import DataError
from imbforest_core.reading.columns import Column, name_words
from imbforest_core.reading.table import Table
from imbforest_core.text import quoted

MOST_CLASSES = 50
_MOST_NUMBERED_CLASSES = 20
_SURE_NAMES = frozenset({"outcome", "target", "class", "label", "event", "y", "response", "died"})
OUTCOME_WORDS = _SURE_NAMES - {"y"} | {
    *("status", "result", "diagnosis", "died", "death", "dead", "deceased", "mortality"),
    *("survived", "relapse", "readmitted", "complication", "churn", "fraud", "failure", "reject"),
}


def is_continuous(column: Column) -> bool:
    """A measurement, which needs a cut-off, rather than classes that are written as numbers."""
    most = _MOST_NUMBERED_CLASSES if column.is_whole else _MOST_NUMBERED_CLASSES // 4
    return column.is_numeric and column.distinct > most


def _name_score(column: Column) -> float:
    words = name_words(column.name)
    return 5.0 if " ".join(words) in _SURE_NAMES else 3.0 * bool(OUTCOME_WORDS & set(words))


def suggest_outcome(table: Table) -> str:
    """The column most like an outcome, by its name, its place and its having one rare class."""
    if table.declared_outcome:
        return table.declared_outcome
    varied = [
        column
        for column in table.columns.values()
        if not column.reason_to_ignore and (column.is_numeric or column.distinct <= MOST_CLASSES)
    ]
    if not varied:
        raise DataError(
            f"No column of {quoted(table.name)} can be the outcome: each is constant, empty, a "
            "date, free text or an identifier. Add an outcome, or check how the file was read."
        )

    def likeness(column: Column) -> float:
        score = _name_score(column) + 2.5 * (column is varied[-1]) + 0.5 * (column is varied[0])
        score -= 4 * is_continuous(column) + 3 * (1 - column.filled / table.rows)
        if column.distinct == 2:
            score += 2 + (np.mean(column.labels.codes == 0) - 0.5) ** 2
        return score

    best = max(reversed(varied), key=likeness)
    if is_continuous(best) and (doubt := passed_over(table, best.name)):
        raise DataError(f"{doubt} Use a table that has events, or name another outcome.")
    return best.name


def passed_over(table: Table, guess: str) -> str:
    """Why a column that is named more like an outcome than `guess` was not taken, if one is."""
    for column in table.columns.values():
        if column.distinct < 2 and _name_score(column) > _name_score(table.columns[guess]):
            labels = column.labels.categories
            state = f"says only {quoted(labels[0])}" if len(labels) else "is empty"
            return f"{quoted(column.name)} looks like the outcome, but it {state}."
    return ""
