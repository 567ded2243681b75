"""From what was observed of a file's rows to the weight of each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from imbforest_core.data.cohort.censoring import FollowedRows, Loss, companions_of
from imbforest_core.data.labels import Indices
from imbforest_core.data.observing import Observed
from imbforest_core.data.rows import Rows
from imbforest_core.data.schema import Schema
from imbforest_core.reading.cells import find_name
from imbforest_core.text import quoted


def weighed(
    rows: Rows,
    places: Indices,
    X: pd.DataFrame,
    observed: Observed,
    schema: Schema,
    groups: Indices | None = None,
    sites: Indices | None = None,
) -> tuple[Rows, Loss | None]:
    """`rows` with their sampling weights times their weights for loss to follow-up.

    `places` in the file, `X`, `groups` and `sites` cover `rows`, and then the rows that were lost.
    """
    sampling = np.ones(len(places)) if observed.sampling is None else observed.sampling[places]
    sampling = sampling / sampling.max(initial=0)
    if schema.follow_up is None or observed.times is None:
        return rows.weighted(sampling), None
    known, sites = len(rows), np.zeros(len(places), np.intp) if sites is None else sites
    followed = FollowedRows(
        schema.follow_up.horizon,
        observed.times[places],
        companions_of(known, groups, sites),
        sampling,
        sites,
        X,
        np.arange(known),
    )
    loss = followed.loss()
    return replace(rows, follow_up=followed).weighted(sampling[:known] * loss.weights), loss


def weighting_words(rows: Rows, observed: Observed, schema: Schema) -> str:
    """Completes "weighted ...". Empty if the rows weigh the same."""
    ways = [f"by {quoted(schema.weight)}"] * (observed.sampling is not None)
    ways += ["for loss to follow-up"] * bool(len(observed.lost))
    return "" if rows.weights is None else " and ".join(ways)


def about_missing_weights(schema: Schema, names: list[str]) -> list[str]:
    """For another file than the model learnt from, whose columns have these `names`."""
    if schema.weight is None or find_name(schema.weight, names):
        return []
    return [f"The file has no column {quoted(schema.weight)}, so each row counts as one patient."]
