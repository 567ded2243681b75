"""Which rows are events, for the functions that take bare labels."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.errors import DataError


def event_mask(y: ArrayLike, pos_label: object = None) -> NDArray[np.bool_]:
    """True where `y` is `pos_label`: by default the rarest class, and at a tie the last.

    >>> event_mask(["died", "lived", "lived"])
    array([ True, False, False])
    """
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise DataError(f"The labels have shape {labels.shape}. Give one label per row.")
    if missing := int(pd.isna(labels).sum()):
        raise DataError(f"{missing:,} labels are missing. Leave those rows out.")
    # A subgroup of a true-or-false outcome may well hold no event.
    if pos_label is True and labels.dtype == bool:
        return labels
    codes, classes = pd.factorize(labels, sort=True)
    known = classes.tolist()
    if pos_label is None:
        if len(known) < 2:
            raise DataError("The labels hold fewer than two classes. Give rows of both kinds.")
        return codes == len(known) - 1 - np.bincount(codes)[::-1].argmin()
    if pos_label not in known:
        raise DataError(f"The event {pos_label!r} is not a label. Choose one of {known[:10]}.")
    return codes == known.index(pos_label)
