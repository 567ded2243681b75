"""Values such as 999 that stand for "missing", and that nobody declared."""

import numpy as np

from imbforest_core.data.choices import Choices
from imbforest_core.data.outcome import is_measured
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.reading.columns import Column
from imbforest_core.reading.options import MissingCode
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, joined, listed, quoted

_MOST_APART = 3
_MOST_NAMED = 10


def find_codes(table: Table, choices: Choices, precautions: Precautions) -> tuple[MissingCode, ...]:
    """Those to read as missing. A code among an outcome's classes is left to `traps.classes`."""

    def is_read(column: Column) -> bool:
        if column.name == choices.outcome:
            return is_measured(column, choices)
        if column.name in (choices.group, choices.split_by, choices.weight):
            return False
        return column.name in choices.roles or not column.reason_to_ignore

    coded = [c for c in table.columns.values() if is_read(c) and c.suspected_codes]
    overruled = [c for c in coded if precautions.is_overruled("codes", c.name)]
    blanked = [column for column in coded if column not in overruled]
    # A questionnaire may have a code in every column, and the list must stay short.
    batches = [[c] for c in coded] if len(coded) <= _MOST_APART else [blanked, overruled]
    for batch in filter(None, batches):
        found = joined(map(_described, batch), _MOST_NAMED)
        precautions.take("codes", *(column.name for column in batch), codes=found)
    return tuple(MissingCode(code, c.name) for c in blanked for code in c.suspected_codes)


def _described(column: Column) -> str:
    cells = np.isin(column.numbers.values, list(map(float, column.suspected_codes))).sum()
    return f"{listed(column.suspected_codes)} in {quoted(column.name)} ({counted(cells, 'cell')})"
