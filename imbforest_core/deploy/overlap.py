"""Whether scored rows are ones that the model learnt from, which would flatter it.

A saved model holds only digests of its whole table. Single rows are recognised from the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.checks import row_hashes
from imbforest_core.data.cohort.conditions import Condition, Verdict
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.matching import Matched, Overrules, column_of, match_table
from imbforest_core.data.new_columns import BY_PLACE
from imbforest_core.data.patients.grouping import names_a_setting
from imbforest_core.data.patients.groups import completed, fill_in, numbers_visits
from imbforest_core.data.patients.identifiers import as_written, find_identifiers
from imbforest_core.data.patients.leaks import as_keys, counts_from_one
from imbforest_core.deploy.model import SavedModel, values_digest
from imbforest_core.errors import DataError, ImbForestError
from imbforest_core.metrics.intervals import wilson
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.formats.typed import read_frame
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, quoted

Mask = NDArray[np.bool_]

TRAINING_FILE = (
    "This is the table the model was fitted on. The model remembers these rows, so their scores "
    "are better than new patients would get, and no performance figures are given."
)
CALIBRATION_FILE = (
    "The model's risks were calibrated on these very rows, so they are bound to look right here. "
    "Only other patients can validate it."
)
NOT_CHECKED = (
    "It could not be checked whether the model learnt from some of these patients, which would "
    "make the figures too good: a saved model holds no rows."
)
_TOO_COARSE = (
    "It could not be checked whether the model learnt from some of these rows: with so few "
    "different values, new patients often equal a training row by chance."
)
_RARE_TWINS = 0.01
_COMMON_TWINS = 0.25
_MOST_SPLITS = 20
# A page asks on every run, and a digest takes a pass over the whole table.
_DIGESTS: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TrainingRows:
    X: pd.DataFrame
    identifiers: pd.DataFrame
    """The columns that say who each row is about."""
    file_sha256: str = ""
    row_numbers: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    is_exact: bool = True
    """Otherwise these are the rows that it may have learnt from, and include all that it did."""

    @classmethod
    def of(cls, dataset: Dataset) -> "TrainingRows":
        names = [c.name for c in dataset.columns if c.is_identifier or c.name in dataset.grouped_by]
        return cls(dataset.X, dataset.table[names], dataset.file_digest, dataset.row_numbers)


@dataclass(frozen=True, eq=False)
class Overlap:
    is_learnt: Mask
    """For each scored row, whether it is a training row or another row of a training patient."""
    notice: str = ""
    doubt: str = ""
    """Why others may be training rows too."""
    is_inferred: bool = False
    """Some were recognised by their values or identifiers, which others could share."""


def is_same_table(matched: Matched, file_sha256: str, values_sha256: str) -> bool:
    """Whether it is the same file, or the same rows in another order or format."""
    return matched.table.digest == file_sha256 or any(
        values_digest(X) == values_sha256 for X in (matched.X, matched.X[matched.has_outcome])
    )


def gave_the_calibration(model: SavedModel, matched: Matched) -> bool:
    """Whether these rows, though not the training rows, are the ones that set the risks."""
    if (cohort := model.recalibrated_on) is not None:
        return is_same_table(matched, cohort.file_sha256, cohort.values_sha256)
    # The first release calibrated on the test file, if there was one.
    return matched.table.digest == model.training.test_file_sha256


def is_training_table(model: SavedModel, dataset: Dataset) -> bool:
    if dataset not in _DIGESTS:
        _DIGESTS[dataset] = values_digest(dataset.X)
    return _DIGESTS[dataset] == model.training.values_sha256


def training_rows(model: SavedModel, dataset: Dataset, table: Table) -> TrainingRows | None:
    """The model's training rows, if they are in `table`, whichever of its rows `dataset` took."""
    if is_training_table(model, dataset):
        return TrainingRows.of(dataset)
    try:
        return training_rows_in(model, table)
    except ImbForestError:
        return None


def training_rows_in(model: SavedModel, table: Table) -> TrainingRows:
    """Like `training_rows`, for a table that the user says is the one."""
    with_codes = replace(table, cells=table.cells | table.with_codes, with_codes={})
    table_as_read = with_codes.with_missing(model.reading.missing)
    matched = match_table(model.schema, table_as_read, overrules=Overrules(overruled=(BY_PLACE,)))
    if (found := _own_rows(model, matched)) is None:
        raise DataError(
            f"{quoted(table.name)} is not the table that the model was fitted on, which was "
            f"{quoted(model.training.name)}. Give that file, unchanged."
        )
    return found


def _own_rows(model: SavedModel, matched: Matched) -> TrainingRows | None:
    """If this is the training table: its rows in the model's cohort and not in its hold-out."""
    training, table = model.training, matched.table
    everyone = np.ones(table.rows, bool)
    held_out = _hold_out(model, table)
    eligible = matched.flow.is_in & ~held_out.meets & ~held_out.unknown

    def are_the_rows(rows: Mask) -> bool:
        return rows.sum() == training.rows and (
            values_digest(matched.X[rows]) == training.values_sha256
        )

    if (rows := next(filter(are_the_rows, (eligible, everyone)), None)) is not None:
        return _rows_of(model, matched, rows)
    # With too few rows, it is another sheet of the same workbook.
    if table.digest != training.file_sha256 or table.rows < training.rows:
        return None
    # The model could not keep a condition that names patients, and older ones kept no hold-out.
    eligible = eligible if eligible.sum() >= training.rows else everyone
    rows = next(filter(are_the_rows, _possible_splits(table, eligible, training.rows)), eligible)
    return replace(_rows_of(model, matched, rows), is_exact=bool(rows.sum() == training.rows))


def _possible_splits(table: Table, eligible: Mask, count: int) -> Iterator[Mask]:
    """The ways in which a cut or a label of one column leaves `count` of the `eligible` rows."""
    for column in table.columns.values():
        values = column.numbers.values if column.is_numeric else column.labels.codes
        known = eligible & pd.notna(column.labels)
        levels, sizes = np.unique(values[known], return_counts=True)
        below, others = sizes.cumsum(), known.sum() - count
        for counts, wanted, keep in (
            (below, count, np.less_equal),
            (below, others, np.greater),
            (sizes, count, np.equal),
            (sizes, others, np.not_equal),
        ):
            for level in levels[counts == wanted][:_MOST_SPLITS]:
                yield known & keep(values, level)


def _hold_out(model: SavedModel, table: Table) -> Verdict:
    nobody = Verdict(np.zeros(table.rows, bool), np.zeros(table.rows, bool))
    if model.training.hold_out is None:
        return nobody
    condition = Condition.parse(model.training.hold_out)
    if (source := find_name(condition.column, table.cells)) is None:
        return nobody
    try:
        return condition.test(column_of(table, source))
    except ImbForestError:
        return nobody


def _rows_of(model: SavedModel, matched: Matched, rows: Mask) -> TrainingRows:
    table, group = matched.table, model.training.group_column
    y = np.full(table.rows, np.nan)
    y[matched.has_outcome] = () if matched.y is None else matched.y
    places = np.flatnonzero(rows)
    names = [*find_identifiers(table.columns, places, y[rows], list(matched.X), group), group]
    identifiers = pd.DataFrame(
        {
            name: as_written(fill_in(table.columns[name])[0])[rows]
            for name in names
            if name and name in table.cells and name not in matched.X
        }
    )
    return TrainingRows(matched.X[rows], identifiers, table.digest, table.row_numbers[rows])


def find_overlap(model: SavedModel, matched: Matched, learnt: TrainingRows | None) -> Overlap:
    table, own = matched.table, _own_rows(model, matched)
    if own is None and gave_the_calibration(model, matched):
        return Overlap(np.ones(table.rows, bool), CALIBRATION_FILE)
    is_row = np.zeros(table.rows, bool)
    if own is not None:
        is_better_known = learnt and learnt.is_exact and learnt.file_sha256 == table.digest
        learnt = learnt if is_better_known and not own.is_exact else own
    if learnt is None:
        return Overlap(is_row, doubt=NOT_CHECKED)
    if own is not None:
        is_row = np.isin(table.row_numbers, learnt.row_numbers)
    if is_row.all():
        return Overlap(is_row, TRAINING_FILE if learnt.is_exact else _unsure(model, is_row))
    hashes = row_hashes(matched.X), row_hashes(learnt.X)
    is_patient, is_told_apart, names = np.zeros_like(is_row), np.zeros_like(is_row), []
    for name, is_shared, is_named in _patient_matches(model, matched, learnt, hashes):
        is_patient, is_told_apart = is_patient | is_shared, is_told_apart | is_named
        names += [name] * bool((is_shared & ~is_row).any())
    is_equal, doubt = np.isin(*hashes), ""
    is_row |= is_patient & is_equal
    copies = np.unique(hashes[1], return_counts=True)[1]
    # A new patient equals a training row about as often as one training row equals another.
    chance = wilson(copies[copies > 1].sum(), copies.sum())
    # The other rows of the training file are other patients, unless an identifier says not.
    # So are those that the model's hold-out would have kept from it.
    is_held_out = _hold_out(model, table).meets
    is_told_apart |= (own is not None) | is_held_out
    rest = ~is_row & ~is_patient
    unnamed, named = rest & ~is_told_apart, rest & is_told_apart

    def are_copies(rows: Mask, most_by_chance: float) -> bool:
        return bool(rows.any() and wilson(is_equal[rows].sum(), rows.sum()).low > most_by_chance)

    # However coarse the columns, a file that has both sides of the hold-out may be a part of ours.
    is_a_part = is_held_out.any() and is_equal[unnamed].all()
    if chance.value < _RARE_TWINS or is_a_part or are_copies(unnamed, chance.high):
        is_row |= is_equal & unnamed
    elif chance.value > _COMMON_TWINS and unnamed.any():
        doubt = _TOO_COARSE
    # Far more than chance explains are training patients who were given new identifiers.
    if are_copies(named, min(2 * chance.high, (1 + chance.high) / 2)):
        is_row |= is_equal & named
    is_inferred = own is None and bool((is_row | is_patient).any())
    said = _account(model, learnt, is_row, is_patient & ~is_row, names)
    return Overlap(is_row | is_patient, " ".join(said), doubt, is_inferred)


def _patient_matches(
    model: SavedModel, matched: Matched, learnt: TrainingRows, hashes: tuple[NDArray, NDArray]
) -> Iterator[tuple[str, Mask, Mask]]:
    """For each identifier: the rows that have a training patient's, and those that have any."""
    for name, labels in learnt.identifiers.items():
        if (source := find_name(name, matched.table.cells)) is None:
            continue
        trained = column_of(read_frame(labels.to_frame("key")), "key")
        if names_a_setting(name, len(labels) / max(trained.distinct, 1)):
            continue
        by_visit = numbers_visits(trained)
        ours = as_keys(trained, by_visit)
        theirs = as_keys(completed(column_of(matched.table, source)), by_visit)
        is_shared = np.asarray(theirs.isin(ours.categories))
        # Two files may each number their rows from 1, so there the values must agree as well.
        is_counter = counts_from_one(ours) and counts_from_one(theirs)
        if is_counter and name != model.training.group_column and is_shared.any():
            here, there = (
                pd.MultiIndex.from_arrays([keys.astype(object), rows])
                for keys, rows in zip((theirs, ours), hashes, strict=True)
            )
            if here.isin(there)[is_shared].mean() <= 0.5:
                continue
        yield name, is_shared, theirs.codes >= 0


def _account(
    model: SavedModel, learnt: TrainingRows, is_row: Mask, is_visit: Mask, names: list[str]
) -> Iterator[str]:
    if is_row.any() and not learnt.is_exact:
        yield _unsure(model, is_row)
    elif is_row.any():
        yield (
            f"The model learnt from {is_row.sum():,} of these {counted(len(is_row), 'row')}, so "
            "their scores are better than new patients would get. No performance figure counts "
            "them."
        )
    if is_visit.any():
        yield (
            f"Left out of every performance figure: {counted(int(is_visit.sum()), 'row')} of "
            f"patients whom the model learnt from, going by {listed(names)}."
        )


def _unsure(model: SavedModel, is_row: Mask) -> str:
    return (
        f"The model may have learnt from {is_row.sum():,} of these {counted(len(is_row), 'row')}, "
        f"so no performance figure counts them. It does not say which {model.training.rows:,} rows "
        "of its table it took."
    )
