"""Training patients among the test rows, who make the test figures too good."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from imbforest_core.data.cohort.conditions import Mask
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import Indices, recode
from imbforest_core.data.patients.copies import copied_from
from imbforest_core.data.patients.grouping import names_a_setting
from imbforest_core.data.patients.groups import fill_in, numbers_visits, plain_keys
from imbforest_core.data.patients.identifiers import (
    Resemblance,
    as_written,
    could_number_patients,
    is_personal,
)
from imbforest_core.reading.columns import Column
from imbforest_core.text import joined, quoted


def patient_keys(
    dataset: Dataset,
    columns: Mapping[str, Column],
    rows: Indices,
    test_columns: Mapping[str, Column],
    test_rows: Indices,
) -> dict[str, tuple[pd.Categorical, pd.Categorical]]:
    """The labels, among the training and the test rows, of each column that may name a patient.

    A number that occurs once in training is taken for a predictor, and may only now repeat.
    """
    keys = {}
    for place, summary in enumerate(dataset.columns):
        name, column = summary.name, columns[summary.name]
        is_unique = summary.role != "ignored" and column.distinct >= 0.5 * dataset.rows
        is_key = name in dataset.grouped_by or (
            summary.is_identifier and not names_a_setting(name, dataset.rows / column.distinct)
        )
        if name in test_columns and (
            is_key or (is_unique and could_number_patients(column, place < 2))
        ):
            repeats = name in dataset.grouped_by
            by_visit = repeats and numbers_visits(column)
            ours, theirs = (
                as_keys(fill_in(each[name], each)[0], by_visit) for each in (columns, test_columns)
            )
            keys[name] = (
                ours[rows].remove_unused_categories(),
                theirs[test_rows].remove_unused_categories(),
            )
    return keys


def as_keys(column: Column, without_visit: bool = False) -> pd.Categorical:
    """Labels to compare between files, of which a spreadsheet may have respelt one."""
    return plain_keys(as_written(column), without_visit)


def training_patients_in(
    test: Dataset,
    dataset: Dataset,
    columns: Mapping[str, Column],
    keys: Mapping[str, tuple[pd.Categorical, pd.Categorical]],
) -> tuple[Mask, str]:
    """The rows of `test` that are training patients', and a phrase that says how that is known.

    `keys` are the identifiers' labels in each part.
    """
    is_shared, ways = np.zeros(test.rows, bool), []
    for name, (ours, theirs) in keys.items():
        is_known = recode(theirs, ours.categories).codes >= 0
        if is_known.any() and _are_the_same_patients(dataset, test, columns[name], ours, theirs):
            is_shared |= is_known
            ways.append(quoted(name))
    # Within one file, an identifier has the last word on who is who.
    is_one_file = test.file_digest == dataset.file_digest and dataset.held_out_by
    if not (is_one_file and set(keys) & set(dataset.identifiers)):
        is_copy = copied_from(*(part.X.assign(**{"": part.y}) for part in (dataset, test)))
        ways += ["their equal values"] * bool((is_copy & ~is_shared).any())
        is_shared |= is_copy
    return is_shared, f"going by {joined(ways)}"


def _are_the_same_patients(
    dataset: Dataset, test: Dataset, column: Column, ours: pd.Categorical, theirs: pd.Categorical
) -> bool:
    """Two files may each number their rows from 1, and two people may have one name."""
    name = column.name
    if name == dataset.choices.group:
        return True
    is_identifier = name in dataset.identifiers
    if (
        is_identifier
        and not is_personal(column)
        and not (counts_from_one(ours) and counts_from_one(theirs))
    ):
        return True
    codes = recode(theirs, ours.categories).codes
    first_row = pd.Series(np.arange(len(ours))).groupby(ours.codes).first()
    matched = np.flatnonzero(codes >= 0)
    pairs = np.array([first_row[codes[matched]].to_numpy(), dataset.rows + matched])
    pairs = pairs[:, np.unique(codes[matched], return_index=True)[1]]
    if is_personal(column) and pairs.shape[1] >= len(theirs.categories) / 2 and _is_full(ours):
        return True
    both = pd.concat([dataset.X, test.X], ignore_index=True)
    values = {n: (x.cat.codes if x.dtype == "category" else x).to_numpy() for n, x in both.items()}
    resemblance = Resemblance(values, np.append(dataset.y, test.y).astype(float))
    return resemblance.find_alike(pairs, np.array([np.roll(pairs[0], 1), pairs[1]]), name)


def counts_from_one(labels: pd.Categorical) -> bool:
    """Whether it numbers rows or patients from the start, with few gaps."""
    numbers = pd.to_numeric(labels.categories, errors="coerce")
    return bool(numbers.notna().all() and numbers.min() <= 5 and numbers.max() < 2 * len(numbers))


def _is_full(names: pd.Categorical) -> bool:
    return bool(names.categories.str.contains(" ").mean() > 0.5)
