"""Labels and groups given as bare arrays: which class is the event, and which rows go together."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.errors import DataError, SettingError
from imbforest_core.reading.cells import caseless

_MOST_LISTED = 10

Indices = NDArray[np.intp]


def event_place(classes: NDArray, counts: NDArray, pos_label: object) -> int:
    """Which of the sorted `classes` is the event: the one named, else the rarest, else the last.

    >>> event_place(np.array(["a", "b", "c"]), np.array([2, 2, 9]), None)
    1
    """
    names = classes.tolist()
    if pos_label is None:
        return len(names) - 1 - int(counts[::-1].argmin())
    if pos_label not in names:
        raise SettingError(
            f"pos_label is {pos_label!r}, but must be one of the classes, {names[:_MOST_LISTED]}."
        )
    return int(names.index(pos_label))


def event_mask(y: ArrayLike, pos_label: object = None) -> NDArray[np.bool_]:
    """True where `y` is the event. Rows of one class, such as a subgroup, need it named.

    >>> event_mask(["died", "lived", "lived"]), event_mask(["lived", "lived"], "died")
    (array([ True, False, False]), array([False, False]))
    """
    labels = _as_array(y)
    if labels.ndim != 1:
        raise DataError(f"The labels have shape {labels.shape}. Give one label per row.")
    if pos_label is True and labels.dtype == bool:
        return labels
    if missing := int(pd.isna(labels).sum()):
        raise DataError(f"Some labels are missing ({missing:,}). Leave those rows out.")
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) > 2 and any(isinstance(x, float) and x % 1 for x in classes.tolist()):
        raise DataError(
            f"The labels are {len(classes):,} different measurements, not classes. Cut them into "
            "classes, or check the order of the arguments."
        )
    if len(classes) < 2:
        if pos_label is None:
            raise DataError(
                "The labels hold fewer than two classes. Give rows of both kinds, or name the "
                "event as pos_label."
            )
        return np.full(len(labels), pos_label in classes.tolist())
    return codes == event_place(classes, np.bincount(codes), pos_label)


def is_reordered(first: Any, second: Any) -> bool:
    """Whether two pandas objects have one index in two orders, as after sorting only one."""
    if not all(isinstance(each, pd.Series | pd.DataFrame) for each in (first, second)):
        return False
    return not first.index.equals(second.index) and set(first.index) == set(second.index)


def in_order_of_size(levels: Iterable[str], is_scale: bool = False) -> list[str]:
    """Levels as a reader expects them: by their numbers if each has one, and else as they are.

    For display only. A scale has an order of its own already.

    >>> in_order_of_size(["20-50", "<=20", ">50"]), in_order_of_size(["T-10", "T-2"])
    (['<=20', '20-50', '>50'], ['T-2', 'T-10'])
    >>> in_order_of_size(["none", "1 or 2"]), in_order_of_size(["0.25", "0.3", "-1"])
    (['none', '1 or 2'], ['-1', '0.25', '0.3'])
    """
    places = {}
    for level in (levels := list(levels)):
        found = re.match(r"\s*([<≤>≥]?)=?\s*(\D*?)((?:(?<!\w)-)?\d+(?:[.,]\d+)?)", level)
        if found is None or is_scale:
            return levels
        bound, words, number = found.groups()
        side = {"<": -1, "≤": -1, "": 0}.get(bound, 1)
        places[level] = words, float(number.replace(",", ".")), side
    is_one_scale = len({words for words, _, _ in places.values()}) == 1
    return sorted(levels, key=places.__getitem__) if is_one_scale else levels


def recode(labels: pd.Categorical, levels: Sequence[str]) -> pd.Categorical:
    """Labels as `levels`. Letter case counts only where it tells two of the levels apart."""
    exact = {level: code for code, level in enumerate(levels)}
    spellings = Counter(map(_loosely, levels))
    loose = {k: code for level, code in exact.items() if spellings[k := _loosely(level)] == 1}
    codes = [exact.get(label, loose.get(_loosely(label), -1)) for label in labels.categories]
    return pd.Categorical.from_codes(
        np.array([*codes, -1])[labels.codes], pd.Index(levels, dtype="str")
    )


def _loosely(label: str) -> str:
    """pandas writes the band (70, 90] as (70.0, 90.0] once its column has a gap."""
    is_band = label.startswith(("(", "[")) and label.endswith((")", "]"))
    return caseless(re.sub(r"\.0\b", "", label) if is_band else label)


def merge_labels(
    labels: pd.Categorical, merged: Mapping[str, str], *, loosely: bool = False
) -> pd.Categorical:
    """Each label as the level that `merged` gives it, if any; `loosely`, in any letter case.

    >>> merge_labels(pd.Categorical(["a", "b", "c"]), {"a": "a or c", "c": "a or c"}).tolist()
    ['a or c', 'b', 'a or c']
    """
    if not merged:
        return labels
    loose = {caseless(old): new for old, new in merged.items()} if loosely else {}
    new = [merged.get(old) or loose.get(caseless(old), old) for old in labels.categories]
    codes, levels = pd.factorize(pd.Index(new, dtype="str"))
    return pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], levels, labels.ordered)


def encode_groups(groups: Any, rows: int) -> NDArray[np.int64] | None:
    """`group_codes`, if there are groups, after checking that each of `rows` has one."""
    if groups is None:
        return None
    if np.shape(groups) != (rows,):
        raise DataError(f"X has {rows:,} rows, but groups has shape {np.shape(groups)}.")
    if blank := int(pd.isna(_as_array(groups)).sum()):
        warnings.warn(
            f"{blank:,} rows have no group, so each was made a group of its own. If they belong to "
            "other rows' groups, out-of-bag scores are too good: fill the groups in.",
            stacklevel=3,
        )
    return group_codes(groups)


def group_codes(groups: Any) -> NDArray[np.int64]:
    """Groups numbered from 0 as they appear. A row with no group is a group of its own.

    >>> group_codes(["b", np.nan, "a", "b", np.nan]).tolist()
    [0, 1, 2, 0, 3]
    """
    codes, names = pd.factorize(groups if isinstance(groups, pd.Categorical) else _as_array(groups))
    codes[codes < 0] = len(names) + np.arange(np.sum(codes < 0))
    return np.asarray(pd.factorize(codes)[0], np.int64)


def _as_array(values: Any) -> NDArray:
    # In a list of text, NumPy would turn a NaN into the label "nan".
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def stratified_units(y: ArrayLike, groups: ArrayLike | None) -> tuple[Indices, Indices]:
    """Each row's unit (its group, or itself) and each unit's stratum: the rarest class it holds.

    >>> stratified_units([0, 0, 1, 0, 0], ["a", "b", "b", "c", "c"])
    (array([0, 1, 1, 2, 2]), array([1, 0, 1]))
    """
    classes = pd.factorize(np.asarray(y))[0]
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    units = np.arange(len(classes)) if groups is None else pd.factorize(np.asarray(groups))[0]
    strata = np.full(units.max() + 1, len(rarity))
    np.minimum.at(strata, units, rarity[classes])
    return units, strata
