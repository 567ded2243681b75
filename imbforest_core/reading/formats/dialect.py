"""What separates a text file's cells, and what quotes them.

The standard library's sniffer goes wrong on titles and on decimal commas, which exports are full
of. Here each delimiter is tried, and the one that gives even rows of clean cells wins.
"""

import re
from collections import Counter
from typing import NamedTuple

from imbforest_core.reading.options import DELIMITERS

# At a tie, the delimiter that is least often a part of a cell.
_PREFERENCE = {"\t": 1.0, ";": 0.999, "|": 0.998, ",": 0.997, " ": 0.8}
_EXCELS_HINT = re.compile(r'"?sep=([,;\t|])')
_NUMBER = re.compile(r"[^\w,;|\t]*(\d{1,3}([., ']\d{3})+|\d*)([.,]\d+)?([eE][+-]?\d+)?[^\d,;|\t]*")
_SEVERAL_CELLS = re.compile(r"[,;|\t]|\d +-?\d")
_SAMPLE_LINES = 100


class Dialect(NamedTuple):
    delimiter: str
    quotechar: str = '"'
    escapechar: str | None = None


def detect_dialect(sample: str, delimiter: str | None) -> Dialect:
    """`sample` is the start of the text, and `delimiter` the user's choice if there is one.

    >>> detect_dialect("Ward 3, May\\ndose;died\\n1,5;no\\n2,25;yes\\n", None).delimiter
    ';'
    """
    singles, doubles = (len(_quoted(mark).findall(sample)) for mark in "'\"")
    is_habit = singles > sample.count("\n") / 2 or sample.startswith("'")
    quote = "'" if is_habit and singles > max(doubles, 1) else '"'
    escape = "\\" if re.search(rf"\\{quote}[^,;|\t\n{quote}]", sample) else None
    if hint := _EXCELS_HINT.match(sample):
        delimiter = delimiter or hint[1]
    masked = _quoted(quote).sub("x0", sample.replace(f"\\{quote}", "") if escape else sample)
    lines = [line for line in masked.split("\n") if line.strip()][:_SAMPLE_LINES]
    return Dialect(delimiter or _best_delimiter(lines), quote, escape)


def _quoted(mark: str) -> re.Pattern[str]:
    within = '[^"]' if mark == '"' else "[^'\n]"
    return re.compile(rf"(?<![^,;|\s]){mark}(?:{within}|{mark}{mark})*+{mark}(?![^,;|\s])")


def _best_delimiter(lines: list[str]) -> str:
    has_one_name = len(lines) > 1 and not _SEVERAL_CELLS.search(lines[0])
    if has_one_name and all(re.fullmatch(r"-?\d*[.,]?\d+|[^\d,;|\s]+", n) for n in lines[1:]):
        return ";" if any("," in line for line in lines) else ","
    return max(DELIMITERS, key=lambda mark: _PREFERENCE[mark] * _fitness(lines, mark))


def _fitness(lines: list[str], delimiter: str) -> float:
    mark = delimiter.strip(" ") or None
    rows = [line.split(mark, 500)[:500] if delimiter in line else [line] for line in lines]
    split = [row for row in rows if len(row) > 1]
    cells = [cell[:100].strip() for row in split for cell in row[:50] if cell.strip()]
    if not cells or (delimiter == " " and len(split) < len(rows) / 2):
        return 0.0
    length, usual = Counter(map(len, split)).most_common(1)[0]
    if delimiter == " " and usual < len(rows) and not re.search(r"\d", "".join(cells)):
        return 0.0  # One column of phrases.
    clean = sum(not _SEVERAL_CELLS.search(cell) or bool(_NUMBER.fullmatch(cell)) for cell in cells)
    # Usually the first line holds the names; but any title has spaces.
    splits_first = delimiter == " " or len(rows[0]) == length
    evenness = (usual + len(split)) / len(rows) * (1 if splits_first else 0.85)
    return evenness * (1 + clean / len(cells))
