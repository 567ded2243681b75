"""An outcome column's classes: its labels, once merged and with their spellings joined."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from imbforest_core.data.choices import Choices
from imbforest_core.data.guesses import MOST_CLASSES
from imbforest_core.data.labels import merge_labels
from imbforest_core.data.traps.classes import (
    spellings_in,
    unknown_among,
)
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.errors import DataError
from imbforest_core.reading import cells as text
from imbforest_core.reading.columns import Column
from imbforest_core.text import counted, listed, quoted


def read_classes(column: Column) -> pd.Categorical:
    """A column's cells as an outcome's classes, in which letter case never counts."""
    as_numbers = column.is_numeric and not column.numbers.odd_cells and not column.numbers.unit
    cells = pa.array(column.numbers.values + 0.0, from_pandas=True) if as_numbers else column.cells
    return text.read_labels(cells, merge_case=True)


def find_class(wanted: str, classes: Collection[str]) -> str | None:
    spelt = text.read_labels(pa.array([wanted], text.TEXT)).categories
    key = text.caseless(spelt[0]) if len(spelt) else None
    return next((label for label in classes if text.caseless(label) == key), None)


@dataclass(frozen=True, eq=False)
class Classes:
    """An outcome's classes in every row of a file, once labels are merged and spellings joined."""

    labels: pd.Categorical
    merged: dict[str, str]
    """The class that each of some of the file's labels became."""
    left_out: tuple[str, ...]
    """The classes that stand for "no outcome"."""
    spellings: dict[str, list[str]]
    """The labels of each class that was joined without the user's say."""

    @property
    def counts(self) -> pd.Series:
        """Of the classes that are outcomes."""
        counts = pd.Series(self.labels).value_counts(sort=False)
        return counts.drop(list(self.left_out), errors="ignore")

    def of(self, labels: Iterable[str]) -> tuple[str, ...]:
        """The classes that a user means by `labels`."""
        joined_to = {label: name for name, same in self.spellings.items() for label in same}
        return tuple(
            dict.fromkeys(joined_to.get(find_class(x, joined_to) or "", x) for x in labels)
        )

    def as_named(self, classes: Iterable[str], named: Collection[str]) -> tuple[str, ...]:
        """`classes` in labels that still name them if their spellings are parted again."""
        labels: list[str] = []
        for name in classes:
            same = self.spellings.get(name, [name])
            labels += [label for label in same if find_class(label, named)] or same[:1]
        return tuple(labels)


def settle_classes(column: Column, choices: Choices, precautions: Precautions) -> Classes:
    name, in_file, follow_up = column.name, read_classes(column), choices.follow_up
    merged = dict(choices.merged_levels.get(name, {}))
    labels = merge_labels(in_file, merged)
    left_out = [find_class(label, in_file.categories) or label for label in choices.left_out]
    counts = pd.Series(labels).value_counts(sort=False).drop(left_out, errors="ignore")
    if len(counts) > MOST_CLASSES:
        return Classes(labels, merged, tuple(left_out), {})
    named = [*choices.events, *(follow_up.competing + follow_up.censored if follow_up else ())]
    unknown = unknown_among(counts, column.suspected_codes, follow_up is not None)
    if unknown := [label for label in unknown if not find_class(label, named)]:
        rows = counted(counts[unknown].sum(), "row")
        left_out += unknown * precautions.take("unknown", name, rows=rows, labels=listed(unknown))
    families = spellings_in(counts.index.drop(unknown))
    families = [same for same in families if not all(find_class(x, choices.events) for x in same)]
    said = "; ".join(f"{listed(x)} ({counted(counts[x].sum(), 'row')})" for x in families)
    if not (families and precautions.take("spellings", name, spellings=said)):
        return Classes(labels, merged, tuple(left_out), {})
    joined_to = {label: " or ".join(same) for same in families for label in same}
    merged = {old: joined_to.get(new, new) for old, new in merged.items()} | joined_to
    spellings = {" or ".join(same): sorted(same, key=lambda x: -counts[x]) for same in families}
    return Classes(merge_labels(in_file, merged), merged, tuple(left_out), spellings)


def find_classes(wanted: Sequence[str], name: str, classes: Collection[str]) -> tuple[str, ...]:
    """In the order of `classes`, so that the same choice always has the same name."""
    found = [find_class(label, classes) for label in wanted]
    if None in found:
        raise DataError(
            f"The outcome {quoted(name)} has no class {quoted(wanted[found.index(None)])}. "
            f"Choose from {listed(classes, most=20)}."
        )
    return tuple(label for label in classes if label in found)
