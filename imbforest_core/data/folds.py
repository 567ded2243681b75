"""Repeated stratified folds, which keep groups of rows together."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.data.labels import Indices, stratified_units
from imbforest_core.errors import DataError, SettingError
from imbforest_core.limits import MAX_SEED
from imbforest_core.text import quoted

Split = tuple[Indices, Indices]


def make_folds(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
) -> list[list[Split]]:
    """For each repeat, its (train, test) row indices. A repeat tests every row once.

    The folds depend on which rows share a class or a group, never on what these are called.

    >>> (repeat,) = make_folds(["no", "no", "no", "no", "yes", "yes"], folds=2)
    >>> [len(test) for _, test in repeat]
    [3, 3]
    """
    # Imported here so that the app's first screen does not wait for scikit-learn.
    from sklearn.model_selection import RepeatedStratifiedKFold

    check_fold_settings(folds, repeats, seed)
    classes, names = pd.factorize(np.asarray(y))
    units, strata = stratified_units(classes, groups)
    _check_enough(classes, names, units, folds, grouped=groups is not None)

    # With groups, a stratum can be too small to deal out although its class is not.
    sizes = np.bincount(strata)
    strata = np.where(sizes[strata] < folds, sizes.argmax(), strata)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    splits = []
    for _, tested_units in splitter.split(strata, strata):
        tested = np.isin(units, tested_units, kind="table")
        splits.append((np.flatnonzero(~tested), np.flatnonzero(tested)))
    return [splits[start : start + folds] for start in range(0, len(splits), folds)]


def site_folds(sites: pd.Categorical, y: NDArray, groups: NDArray | None) -> dict[str, Split]:
    """Each site's rows against the others', less any patient who was also seen at that site."""
    folds = {}
    for code in np.unique(sites.codes):
        site, tested = str(sites.categories[code]), sites.codes == code
        trained = ~tested if groups is None else ~np.isin(groups, groups[tested])
        if len(pd.unique(y[trained])) < len(pd.unique(y)):
            raise DataError(
                f"Without the site {quoted(site)} a whole class is missing, so no model can be "
                "fitted to the other sites. Merge it with another site, or do not split by site."
            )
        folds[site] = np.flatnonzero(trained), np.flatnonzero(tested)
    return folds


def folds_within_reach(y: NDArray[np.bool_], groups: NDArray | None, most: int) -> int:
    """`most` folds, or as few as 2 when fewer rows or groups than that hold one of the classes.

    >>> folds_within_reach(np.arange(100) < 3, None, most=5)
    3
    """
    units = np.arange(len(y)) if groups is None else groups
    return max(2, min(most, *(len(np.unique(units[side])) for side in (y, ~y))))


def check_fold_settings(folds: int, repeats: int, seed: int) -> None:
    if folds < 2:
        raise SettingError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if repeats < 1:
        raise SettingError(f"The number of repeats must be at least 1, not {repeats}.")
    if not 0 <= seed <= MAX_SEED:
        raise SettingError(f"The seed must be a whole number from 0 to {MAX_SEED}, not {seed}.")


def _check_enough(
    classes: Indices, names: NDArray, units: Indices, folds: int, *, grouped: bool
) -> None:
    if len(names) < 2:
        raise DataError("Every row has the same outcome. Use a table that holds two classes.")
    holders = [len(np.unique(units[classes == code])) for code in range(len(names))]
    fewest = min(holders)
    if fewest >= folds:
        return
    name = names[holders.index(fewest)]
    if isinstance(name, bool | np.bool_):
        subject = "events" if name else "non-events"
    else:
        subject = f"rows of class {quoted(name)}"
    lacking = f"groups with {subject}" if grouped else subject
    remedy = f"Use {fewest} folds, or add" if fewest >= 2 else "Add"
    raise DataError(
        f"Too few {lacking} for the folds: {folds} folds need at least {folds} {lacking}, and the "
        f"table has {fewest}. {remedy} more {subject}{' from other groups' if grouped else ''}."
    )
