"""Which rows of a validated file are one patient's, and so count once in its intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imbforest_core.data.labels import group_codes
from imbforest_core.data.matching import Matched
from imbforest_core.data.patients.grouping import names_a_setting, with_copies
from imbforest_core.data.patients.groups import complete_groups
from imbforest_core.data.patients.identifiers import find_identifiers
from imbforest_core.data.traps.policy import Precautions
from imbforest_core.reading.cells import find_name
from imbforest_core.text import counted, quoted


@dataclass(frozen=True, eq=False)
class PatientGroups:
    codes: NDArray[np.int64] | None = None
    notices: tuple[str, ...] = ()
    is_inferred: bool = False
    """They rest on more than the model's own group column."""

    @classmethod
    def of(
        cls,
        matched: Matched,
        is_judged: NDArray[np.bool_],
        y: NDArray[np.bool_],
        group: str | None,
        may_infer: bool,
    ) -> "PatientGroups":
        """`y` and the codes cover the judged rows. `group` is the model's group column."""
        columns, rows = matched.table.columns, np.flatnonzero(is_judged)
        own = find_name(group, columns) if group else None
        name = own or (_repeating_identifier(matched, rows, y) if may_infer else None)
        codes, notices = None, []
        if name is not None:
            labels = complete_groups(columns[name], columns)[0].labels[rows]
            codes = group_codes(labels)
            if blank := int(labels.isna().sum()):
                notices.append(
                    f"Taken as independent: {counted(blank, 'row')} with no value in "
                    f"{quoted(name)}."
                )
            if own is None:
                notices.append(f"Rows that share {quoted(name)} count once in every interval.")
        elif group is not None:
            notices.append(
                f"The file has no column {quoted(group)}, so its rows were taken as independent."
            )
        copies = Precautions()
        if may_infer:
            codes = with_copies(codes, matched.X.iloc[rows], y, copies)
        notices += [f"{x.finding}, so they count once in every interval." for x in copies.taken]
        return cls(codes, tuple(notices), bool(copies.taken) or name != own)


def _repeating_identifier(
    matched: Matched, rows: NDArray[np.intp], y: NDArray[np.bool_]
) -> str | None:
    columns = matched.table.columns
    for name, found in find_identifiers(
        columns, rows, y.astype(float), list(matched.X), None
    ).items():
        is_setting = names_a_setting(name, len(rows) / max(columns[name].distinct, 1))
        if found.repeats and found.is_sure and not is_setting and name not in matched.X:
            return name
    return None
