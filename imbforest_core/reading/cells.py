"""What a cell says as text: missing, or a label. The work is done on distinct values only."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()
# "None" and "-" are absent on purpose: they are labels, as in "no complication" and "negative".
MISSING = frozenset(
    {"", "?", ".", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT"}
    | {"NULL", "Null", "null", "<null>", "\\N"}
    | {"#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"}
)
_MISSING = pa.array(sorted(MISSING), TEXT)
_PADDING = " \t\r\n\0\u00a0\u202f\u200b\ufeff\x1a"
PLAIN_CHARACTERS = str.maketrans("‘’“”–−\u00a0\u202f\u2009", "''\"\"--   ") | {
    code + 0xFEE0: code
    for code in range(ord("!"), ord("~") + 1)  # Full-width forms.
}
_NOTHING = pa.scalar(None, TEXT)
# Letter case never tells two of these apart, whereas it does tell genotype Aa from aa.
_CASELESS_WORDS = frozenset({"yes", "no", "true", "false"})


def is_text(cells: pa.Array) -> bool:
    return bool(cells.type == TEXT)


def flags(mask: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(mask.fill_null(False).to_numpy(zero_copy_only=False))


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(cells, pattern))


def is_zero_led(cells: pa.Array) -> NDArray[np.bool_]:
    """Digits such as 0389, which is a code and not the number 389."""
    return matches(cells, r"^0\d+(\.\d+)?$")


def has_leading_zero(cells: pa.Array) -> bool:
    """Whether any cell starts with 0 and a digit. Two comparisons are quicker than a pattern."""
    return bool(pc.any(pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:"))).as_py())


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, _PADDING)


def present(cells: pa.Array) -> pa.Array:
    """Trimmed text, with null for every way of writing "missing"."""
    text = trimmed(cells if is_text(cells) else cells.cast(TEXT))
    return pc.if_else(pc.is_in(text, _MISSING), _NOTHING, text)


def distinct(cells: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct values, and each row's place among them (-1 for null)."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


def rewrite_non_ascii(cells: pa.Array, rewrite: Callable[[str], str]) -> pa.Array:
    special = pc.invert(pc.string_is_ascii(cells))
    rewritten = [rewrite(cell) for cell in cells.filter(special).to_pylist()]
    return pc.replace_with_mask(cells, special, pa.array(rewritten, TEXT)) if rewritten else cells


def tidy(text: str) -> str:
    """One spelling for texts that look alike: composed accents and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).strip(_PADDING).split())


def _plainly(text: str) -> str:
    """`text` without what a word processor or an East Asian keyboard does to plain characters."""
    return tidy(text).translate(PLAIN_CHARACTERS)


def caseless(text: str) -> str:
    """One spelling for every letter case. Turkish pairs İ with i and I with ı, so all are one.

    >>> caseless("EXİTUS") == caseless("exitus"), caseless("HAYIR") == caseless("hayır")
    (True, True)
    """
    return text.casefold().replace("i\u0307", "i").replace("ı", "i")


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name equal to `wanted`, or else the only one that differs in case and spacing alone.

    >>> find_name("blood pressure", ["age", "Blood_Pressure"])
    'Blood_Pressure'
    """

    def loose(name: str) -> str:
        return caseless(re.sub(r"[\s_]+", "", _plainly(name)))

    candidates = list(names)
    if wanted in candidates:
        return wanted
    alike = [name for name in candidates if loose(name) == loose(wanted)]
    return alike[0] if len(alike) == 1 else None


def case_variants(labels: Iterable[str]) -> list[list[str]]:
    """The sets of labels that differ only in letter case."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[caseless(label)].append(label)
    return [variants for variants in spellings.values() if len(variants) > 1]


def _codes_told_by_zeros(spellings: pa.Array, known: Collection[str]) -> list[str]:
    """Among diagnosis codes such as 428.1, those that only zeros tell apart: 250.0 and 250.00."""
    if len(known):
        spellings = pa.array(list(known), TEXT)
    if not matches(spellings, r"^\d{3}\.\d*[1-9]").any():
        return []
    whole = spellings.filter(matches(spellings, r"^\d{3}(\.0+)?$")).to_pandas()
    return list(whole[whole.str[:3].duplicated(keep=False)])


def read_labels(
    cells: pa.Array, *, merge_case: bool = False, known: Collection[str] = ()
) -> pd.Categorical:
    """Cells as labels. Stray spaces never count, `1.0` is `1`, and `YES` is `Yes`.

    With `merge_case`, letter case counts in no label. The commonest spelling is the one kept.
    A label that is `known` to be a level is one, even if it is spelt `NA`.
    """
    written = trimmed(cells if is_text(cells) else cells.cast(TEXT))
    absent = pa.array(sorted(MISSING.difference(known) | {""}), TEXT)
    spellings, rows = distinct(pc.if_else(pc.is_in(written, absent), _NOTHING, written))
    spellings = rewrite_non_ascii(spellings, _plainly)
    spellings = pc.replace_substring_regex(spellings, r"\s\s+|[\t\r\n]", " ")
    is_code = pc.is_in(spellings, pa.array(_codes_told_by_zeros(spellings, known), TEXT))
    whole = pc.replace_substring_regex(spellings, r"^(-?\d+)(\.0+|,00?)$", r"\1")
    spellings = pc.if_else(is_code, spellings, whole)
    if pc.count_distinct(pc.utf8_lower(pc.utf8_upper(spellings))).as_py() < len(spellings):
        counts = np.bincount(rows[rows >= 0], minlength=len(spellings))
        spellings = _commonest_spellings(spellings.to_pylist(), counts, merge_case)
    levels = _in_order(spellings.unique())
    codes = np.append(pc.index_in(spellings, levels).to_numpy(), -1)[rows]
    return pd.Categorical.from_codes(codes, pd.Index(levels.to_pandas(), dtype="str"))


def in_declared_order(labels: pd.Categorical, levels: Sequence[str]) -> pd.Categorical:
    """As an ordered scale. Labels that are not among `levels` come last."""
    spelt = read_labels(pa.array(levels, TEXT), known=levels).dropna()
    order = dict.fromkeys([*spelt[spelt.isin(labels.categories)], *labels.categories])
    return labels.reorder_categories(pd.Index(list(order), dtype="str"), ordered=True)


def _commonest_spellings(spellings: list[str], counts: NDArray, merge_case: bool) -> pa.Array:
    keys = [
        caseless(text) if merge_case or text.casefold() in _CASELESS_WORDS else text
        for text in spellings
    ]
    ranked = sorted(zip(counts.tolist(), spellings, keys, strict=True))
    commonest = {key: spelling for _, spelling, key in ranked}
    return pa.array([commonest[key] for key in keys], TEXT)


def _in_order(levels: pa.Array) -> pa.Array:
    levels = levels.sort()
    if matches(levels, r"^-?\d+(\.\d+)?$").all():
        return levels.take(pc.sort_indices(levels.cast(pa.float64())))
    return levels
