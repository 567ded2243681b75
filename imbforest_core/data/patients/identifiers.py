"""Columns that say who a row is about, and the groups of rows that they make.

A name helps, but only in English. In any language, an identifier that repeats shows in its values:
rows that share one resemble each other, and rows with neighbouring values do not. Rows that share
an age resemble each other too, but no more than they resemble rows a year older.

A patient's platelet count, copied to each of their rows, shows the same. So the evidence decides
whether to group, and the form of the values only whether the column can also be set aside.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.checks import row_hashes
from imbforest_core.data.labels import Indices
from imbforest_core.data.patients.groups import (
    FEWEST_GROUPS,
    join_spellings,
    naming_rows,
    plain_keys,
)
from imbforest_core.reading.cells import caseless, present
from imbforest_core.reading.columns import Column, is_named_as_measure, name_words
from imbforest_core.reading.reasons import Reason
from imbforest_core.threads import each

_PERSONAL = re.compile(
    r"((patient|pt|subject|participant|customer|client)( s)? ?)?"
    r"((full|first|last|given|family|sur|fore) ?)?name|(vor|nach|familien|patienten)name|"
    r"(pré)?nom( du patient)?|nombre|apellidos?|(cog|sobre)?nome|(achter)?naam|nazwisko|"
    r"(ad[i ]* ?)?soyadi?|фио|фамилия|имя|姓名|氏名|名前|이름|성명|"
    r"e ?mail( address)?|(tele)?phone( (no|number))?|(home |street )?address"
)
_LARGEST_MEAN_GROUP = 100
_MOST_COMPARED = 30
_MOST_PAIRS = 1000
_MOST_ROWS_OF_A_GROUP = 6
_FEWEST_ODD_ROWS = 8
_ALIKE = 0.6
_VERY_ALIKE = 0.3
_SOMEWHAT_ALIKE = 0.85
_FEWEST_PATIENTS = 4


@dataclass(frozen=True)
class Identifier:
    reason: Reason
    repeats: bool = False
    """Several rows are about one patient."""
    is_sure: bool = True
    """If not, it may be a measurement that repeats with the patient, and it stays a predictor."""


class Resemblance:
    """Says whether pairs of rows resemble each other, by their outcome and some other columns."""

    def __init__(self, values: Mapping[str, NDArray], y: NDArray[np.float64]) -> None:
        """`values` are numbers or the codes of labels. `y` is NaN where it must not be used."""
        names = list(values)[:: 1 + (len(values) - 1) // _MOST_COMPARED] if values else []
        self._values = {name: values[name] for name in names}
        self._y = y

    @cached_property
    def is_copy(self) -> NDArray[np.bool_]:
        """Whether each row equals an earlier one."""
        if not self._values:
            return np.zeros(len(self._y), bool)
        frame = pd.DataFrame(self._values, copy=False) + 0.0  # So that -0.0 is hashed as 0.0.
        return pd.Series(row_hashes(frame)).duplicated().to_numpy()

    def find_alike(
        self, pairs: Indices, unrelated: Indices, apart_from: str, ratio: float = _ALIKE
    ) -> bool:
        """Whether the rows in `pairs` are much closer than those in `unrelated`, both (2, n)."""
        if not pairs.size:
            return False
        if self._share_outcomes(pairs, unrelated):
            return True
        pairs, unrelated = (p[:, :: 1 + p.shape[1] // _MOST_PAIRS] for p in (pairs, unrelated))
        rows, places = np.unique(np.hstack([pairs, unrelated]), return_inverse=True)
        frame = pd.DataFrame({n: x[rows] for n, x in self._values.items() if n != apart_from})
        ranks = frame.reindex(range(len(rows))).rank(na_option="bottom").to_numpy(np.float64)
        odd_rows = (ranks != np.median(ranks, axis=0)).sum(axis=0)
        ranks = ranks[:, odd_rows >= _FEWEST_ODD_ROWS]
        first, second = places.reshape(2, -1)
        gaps = (ranks[first] - ranks[second]) ** 2
        within, between = (part.mean(axis=0) for part in np.split(gaps, [pairs.shape[1]]))
        # Few pairs must be closer still. And unrelated rows must differ, or the column is a scale.
        closest = min(ratio, 1 - 3.5 / np.sqrt(pairs.shape[1]))
        agree = (within <= closest * between) & (between >= ranks.var(axis=0))
        return bool(agree.sum() >= max(2, len(agree) / 3))

    def _share_outcomes(self, pairs: Indices, unrelated: Indices) -> bool:
        within, between = (
            gaps[~np.isnan(gaps)]
            for gaps in (np.abs(np.diff(self._y[p], axis=0)) for p in (pairs, unrelated))
        )
        expected = len(within) * between.sum() / max(len(between), 1)
        return bool(expected >= 2 * _FEWEST_ODD_ROWS and within.sum() <= expected / 4)


def find_identifiers(
    columns: Mapping[str, Column],
    rows: Indices,
    y: NDArray[np.float64],
    vouched: Collection[str],
    group: str | None,
) -> dict[str, Identifier]:
    """Judged on `rows`, whose outcomes are `y`. The user has `vouched` for some as predictors."""
    found = {}
    for name, column in columns.items():
        if column.is_named_as_id or (name == group and column.distinct >= FEWEST_GROUPS):
            codes = (column.labels if column.is_numeric else plain_keys(column.labels)).codes
            source = naming_rows(codes, columns)
            codes = codes[rows if source is None else source[rows]]
            repeats = len(np.unique(codes[codes >= 0])) < np.sum(codes >= 0)
            found[name] = Identifier(Reason.NAMED_AS_ID, repeats)
        elif is_personal(column):
            found[name] = Identifier(Reason.PERSONAL)
        elif (reason := column.reason_to_ignore) in (Reason.RUN, Reason.UNIQUE_TEXT):
            found[name] = Identifier(reason)
        elif name not in vouched and _is_long_number(column):
            found[name] = Identifier(Reason.LONG_NUMBERS)
    found |= _find_repeating(columns, rows, y, vouched, found)
    if not any(identifier.repeats for identifier in found.values()):
        found |= _find_among_few(columns, rows, y, {*vouched, group})
    return {name: found[name] for name in columns if name in found}


@dataclass(frozen=True)
class _Suspect:
    name: str
    codes: NDArray[np.integer]
    is_filled_down: bool
    is_sure: bool


def _suspects(
    columns: Mapping[str, Column], rows: Indices, skipped: Collection[str], found: Collection[str]
) -> Iterator[_Suspect]:
    """Every column that makes many groups."""
    leading = list(columns)[:2]

    def suspect(name: str) -> _Suspect | None:
        column = columns[name]
        has_the_form = name in found or could_number_patients(column, name in leading)
        is_repeated = column.is_numeric and column.distinct <= 0.8 * column.rows
        if not (has_the_form or (is_repeated and not column.reason_to_ignore)):
            return None
        codes, is_filled_down = _codes(column, rows, columns)
        # Large groups may as well be hospitals or diagnoses.
        is_sure = has_the_form and len(codes) <= _LARGEST_MEAN_GROUP * column.distinct
        if has_the_form and not _makes_many_groups(codes):
            # The commonest value may stand for "unknown".
            commonest = np.bincount(codes[codes >= 0], minlength=1).argmax()
            codes, is_sure = np.where(codes == commonest, -1, codes), False
        if not _makes_many_groups(codes):
            return None
        return _Suspect(name, codes, is_filled_down, is_sure or name in found)

    names = [n for n, c in columns.items() if n not in skipped and c.distinct >= FEWEST_GROUPS]
    return filter(None, each(suspect, names, len(rows)))


def _find_repeating(
    columns: Mapping[str, Column],
    rows: Indices,
    y: NDArray[np.float64],
    vouched: Collection[str],
    found: Mapping[str, Identifier],
) -> dict[str, Identifier]:
    named = [name for name in found if found[name].repeats]
    if set(columns) <= {*vouched, *named}:
        return {}
    suspects = [
        replace(suspect, is_sure=False) if suspect.name in vouched else suspect
        for suspect in _suspects(columns, rows, named, found)
    ]
    if not suspects:
        return {}
    measured = [c for name, c in columns.items() if name not in found and c.role != "ignored"]
    resemblance = Resemblance({column.name: column.sortable[rows] for column in measured}, y)
    known = [_codes(columns[name], rows, columns)[0] for name in named]

    def repeats(suspect: _Suspect) -> bool:
        name, codes = suspect.name, suspect.codes.astype(np.int64)
        if name not in found and not suspect.is_sure:
            codes[resemblance.is_copy] = -1  # In a file that was pasted twice, every value repeats.
        for other in known:
            # A patient's age repeats with the patient, so one row of each must do.
            is_finer = len(pd.unique(other)) >= len(pd.unique(suspect.codes))
            if is_finer or not suspect.is_sure:
                seen = pd.Series(other) if is_finer else pd.DataFrame({"a": other, "b": codes})
                codes[seen.duplicated().to_numpy() & (other >= 0)] = -1
        # Without the form of an identifier, it takes more: an age pools several patients.
        ratio = _ALIKE if suspect.is_sure else _VERY_ALIKE
        # Filling any sparse column down makes groups that are alike, if the file is sorted.
        pairings = (_pairs_in, _adjacent_pairs) if suspect.is_filled_down else (_pairs_in,)
        return _makes_many_groups(codes) and all(
            resemblance.find_alike(*pairing(codes), name, ratio) for pairing in pairings
        )

    suspects.sort(key=lambda suspect: -len(pd.unique(suspect.codes)))
    repeating = []
    for suspect in suspects:
        if suspect.is_sure and repeats(suspect):
            repeating.append(suspect)
            known.append(suspect.codes)
    # Of the others the finest will do: the rest would make the same groups.
    unsure = [suspect for suspect in suspects if not suspect.is_sure]
    repeating += islice(compress(unsure, each(repeats, unsure, len(rows))), 1)
    return {
        s.name: Identifier(
            found[s.name].reason if s.name in found else Reason.REPEATS, True, s.is_sure
        )
        for s in repeating
        if s.name not in vouched
    }


def _find_among_few(
    columns: Mapping[str, Column],
    rows: Indices,
    y: NDArray[np.float64],
    skipped: Collection[str | None],
) -> dict[str, Identifier]:
    """A few patients with many rows each look like a category, but for this: each has one outcome,
    and differs from the others who have that outcome.
    """
    found = {}
    for place, (name, column) in enumerate(columns.items()):
        if name in skipped or not _FEWEST_PATIENTS <= column.distinct < FEWEST_GROUPS:
            continue
        codes = pd.factorize(_codes(column, rows, columns)[0])[0]
        sizes, events = np.bincount(codes), np.bincount(codes, weights=y)
        if not ((events == 0) | (events == sizes)).all() or sizes.max() > 0.4 * len(rows):
            continue
        is_coded = bool(column.labels.categories.str.contains(r"[^\W\d].*\d|^\d{4,}$").all())
        is_in_runs = 1 + np.count_nonzero(np.diff(codes)) == len(sizes)
        has_the_form = is_coded or is_in_runs or np.sum(events > 0) > 1
        measured = (c for c in columns.values() if c is not column and c.role != "ignored")
        values = pd.DataFrame({c.name: c.sortable[rows] for c in islice(measured, _MOST_COMPARED)})
        if has_the_form and np.median(sizes) > 1 and _differ_between(values.rank(), codes, y):
            is_sure = is_coded or not column.is_numeric or (column.is_whole and place < 2)
            found[name] = Identifier(
                Reason.REPEATS, True, is_sure and not is_named_as_measure(name)
            )
    best = max(found, key=lambda n: (found[n].is_sure, columns[n].distinct), default=None)
    return {} if best is None else {best: found[best]}


def _differ_between(ranks: pd.DataFrame, codes: NDArray[np.integer], y: NDArray) -> bool:
    """Whether the columns vary less within the groups than within the classes."""
    within_groups, within_classes = (
        ((ranks - ranks.groupby(by).transform("mean")) ** 2).sum() / (len(y) - len(np.unique(by)))
        for by in (codes, y)
    )
    agree = (within_groups <= _SOMEWHAT_ALIKE * within_classes)[within_classes > 0]
    return bool(agree.sum() >= max(min(2, len(agree)), len(agree) / 3, 1))


def _codes(
    column: Column, rows: Indices, others: Mapping[str, Column]
) -> tuple[NDArray[np.integer], bool]:
    """The groups that it would make, in the order of its values, and whether by filling down."""
    if column.is_numeric:
        codes = pd.factorize(column.numbers.values, sort=True)[0]
    else:
        codes = join_spellings(column)[0].labels.codes
    source = naming_rows(codes, others)
    return codes[rows if source is None else source[rows]], source is not None


def is_personal(column: Column) -> bool:
    named = _PERSONAL.fullmatch(caseless(" ".join(name_words(column.name))))
    if not named or column.distinct <= min(FEWEST_GROUPS, column.filled / 2):
        return False
    return not column.is_numeric or "phone" in named[0]


def is_private(column: Column) -> bool:
    """Remarks and birth dates are no identifiers, and yet can tell who a patient is."""
    reason, words = column.reason_to_ignore, caseless(" ".join(name_words(column.name)))
    is_birth_date = reason is Reason.DATE and re.search(r"birth|\bdob\b|geb|naiss|nacim", words)
    return bool(is_birth_date) or reason in (Reason.FREE_TEXT, Reason.MANY_LABELS)


def _levels(column: Column) -> NDArray[np.float64]:
    return np.unique(column.numbers.values[~np.isnan(column.numbers.values)])


def _is_long_number(column: Column) -> bool:
    """Seven digits or more, all of one length and not rounded: no measurement is like that."""
    if not column.is_whole or column.distinct < max(FEWEST_GROUPS, 0.95 * column.filled):
        return False
    levels = _levels(column)
    is_one_length = levels[0] >= 10**6 and len(f"{levels[0]:.0f}") == len(f"{levels[-1]:.0f}")
    return bool(is_one_length and np.mean(levels % 10 == 0) < 0.5 and not column.reason_to_ignore)


def could_number_patients(column: Column, is_leading: bool) -> bool:
    """Text, or whole numbers that were handed out rather than measured."""
    if column.distinct < FEWEST_GROUPS or column.reason_to_ignore in (Reason.DATE, Reason.PAIR):
        return False
    if column.description.kind in ("duration", "titre", "pair"):
        return False
    if not column.is_whole:
        return not column.is_numeric
    levels = _levels(column)
    span = levels[-1] - levels[0] + 1
    # A measurement that took every step of its range would give many patients one value.
    steps = np.diff(levels)
    if (
        levels[0] >= 0
        and len(levels) >= 2 * FEWEST_GROUPS
        and np.mean(steps == steps.min()) >= 0.98
    ):
        return True
    if levels[0] < 0 or np.mean(levels % 10 == 0) > 0.5:
        return False
    values = column.numbers.values[~np.isnan(column.numbers.values)]
    is_counter = levels[0] % 100 <= 1 and len(levels) >= 0.6 * span
    # Two patients of one age, in a file ordered by patient, make two runs of that age.
    is_in_runs = 1 + np.count_nonzero(np.diff(values)) == len(levels)
    unevenness = np.abs((levels - levels[0]) / span - np.linspace(0, 1, len(levels))).max()
    is_scattered = span >= 5 * len(levels) and (is_leading or unevenness < 0.12)
    return bool(is_counter or is_in_runs or is_scattered or levels[0] >= 10**4)


def _makes_many_groups(codes: NDArray[np.integer]) -> bool:
    sizes = np.bincount(codes[codes >= 0])
    return bool(np.sum(sizes > 1) >= FEWEST_GROUPS and sizes.max() <= sizes.sum() / 10)


def _adjacent_pairs(codes: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """Pairs of successive rows within a group, and across the end of one."""
    rows = np.flatnonzero(codes >= 0)
    pairs = np.array([rows[:-1], rows[1:]])
    is_same = codes[pairs[0]] == codes[pairs[1]]
    return pairs[:, is_same], pairs[:, ~is_same]


def _pairs_in(codes: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """Pairs of rows with one code, and pairs with neighbouring codes, among those that repeat."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    own = codes[rows].astype(np.int64)
    sizes = np.bincount(own)
    # By code and then by place: several times as quick as a stable sort.
    order = np.sort(own << 32 | np.arange(len(rows))) & 0xFFFFFFFF
    # A few rows of each, lest one step in the outcome along a scale count as much evidence.
    turns = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = rows[order[(turns < _MOST_ROWS_OF_A_GROUP) & np.repeat(sizes > 1, sizes)]]
    pairs = np.array([rows[:-1], rows[1:]])
    is_same = codes[pairs[0]] == codes[pairs[1]]
    # Each row is set against one of the next group, so that both kinds of pair are as many.
    starts = np.flatnonzero(np.append(True, ~is_same))
    group = np.cumsum(np.append(0, ~is_same))
    following = (group + 1) % len(starts)
    offsets = (np.arange(len(rows)) - starts[group]) % np.bincount(group)[following]
    return pairs[:, is_same], np.array([rows, rows[starts[following] + offsets]])


def as_written(column: Column) -> pd.Categorical:
    """An identifier's cells as text, with their leading zeros and every digit."""
    cells = column.cells
    if column.is_whole and cells.type == "double" and _levels(column).max(initial=0) < 2**63:
        cells = cells.cast("int64", safe=False)
    return pd.Categorical(present(cells).to_pandas().astype("str"))
