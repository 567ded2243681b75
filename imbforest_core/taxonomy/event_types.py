"""A Dataset's taxonomy, as tables: shares by class, what a threshold finds, and neighbours."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.dataset import Dataset
from imbforest_core.taxonomy.kinds import Taxonomy, type_rows
from imbforest_core.validation.held_out import HeldOutScores


def _rows_to_type(dataset: Dataset) -> NDArray[np.intp]:
    """The events and, when all classes are modelled, every class but the largest."""
    if not dataset.all_classes:
        return np.flatnonzero(dataset.y)
    codes = dataset.labels.cat.codes.to_numpy()
    return np.flatnonzero(dataset.y | (codes != np.bincount(codes).argmax()))


def type_dataset(dataset: Dataset) -> Taxonomy:
    classes = dataset.labels.cat.codes.to_numpy() if dataset.all_classes else dataset.y.astype(int)
    return type_rows(dataset.X, classes, _rows_to_type(dataset), groups=dataset.groups)


def typed_table(
    dataset: Dataset, taxonomy: Taxonomy, held_out: HeldOutScores | None, q: float
) -> pd.DataFrame:
    """A row for each typed row, indexed by its position in `dataset`.

    `held_out` scores the dataset's own rows. Only an event with a score is `found` or not.
    """
    scores = np.full(dataset.rows, np.nan)
    if held_out is not None:
        scores[held_out.rows[held_out.y]] = held_out.scores[held_out.y]
    rows = taxonomy.rows
    table = pd.DataFrame(
        {
            "row": dataset.row_numbers[rows],
            "class": dataset.labels.array[rows],
            "type": taxonomy.types,
            "majority_neighbors": taxonomy.majority_neighbors,
            "score": scores[rows],
        },
        index=rows,
    )
    return table.assign(found=(table.score >= q).astype("boolean").mask(table.score.isna()))


def type_shares(typed: pd.DataFrame) -> pd.DataFrame:
    """For each class and type: its `rows`, their `share` of the class, `scored` and `found`."""
    classes = typed["class"].cat.remove_unused_categories()
    found = typed.found.groupby([classes, typed["type"]], observed=False)
    shares = found.agg(rows="size", scored="count", found="sum").astype(int).reset_index()
    class_rows = shares.groupby("class", observed=True).rows.transform("sum")
    return shares.assign(share=shares.rows / class_rows)


def outlook(shares: pd.Series) -> str:
    """What a class's shares, indexed by type, mean for finding it.

    >>> outlook(pd.Series({"safe": 0.1, "borderline": 0.2, "rare": 0.7}))
    'Finding them will cost many false alarms.'
    """
    if shares["rare"] > 0.5:
        return "Finding them will cost many false alarms."
    if shares["safe"] > 0.5:
        return "Most are easy to find."
    return "The threshold will decide how many are found."


def neighbor_table(dataset: Dataset, taxonomy: Taxonomy, position: int) -> pd.DataFrame:
    """The row at `position` and then its neighbours, indexed by position."""
    place = int(np.searchsorted(taxonomy.rows, position))
    rows = np.append(position, taxonomy.neighbors[place])
    columns = {
        "row": dataset.row_numbers[rows],
        "class": dataset.labels.array[rows],
        "distance": np.append(0.0, taxonomy.distances[place]),
    }
    return pd.DataFrame(columns, index=rows)


def with_predictors(table: pd.DataFrame, dataset: Dataset, most: int | None = None) -> pd.DataFrame:
    """`table`, indexed by position, with the identifiers and the first `most` predictors."""
    identifiers = [c.name for c in dataset.columns if c.is_identifier and c.role == "ignored"]
    predictors = dataset.X.iloc[table.index, :most]
    # As plain text, or every patient's identifier would travel with these few rows.
    predictors = dataset.table[identifiers].iloc[table.index].astype("str").join(predictors)
    taken, names = set(table.columns) | set(predictors.columns), {}
    for name in table.columns.intersection(predictors.columns):
        names[name] = name
        while names[name] in taken:
            names[name] += " (data)"
    joined = table.join(predictors.rename(columns=names))
    return joined[list(dict.fromkeys(["row", *(names.get(n, n) for n in identifiers), *joined]))]
