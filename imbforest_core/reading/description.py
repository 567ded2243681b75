"""What a file says about one of its columns. Every reader fills it in, and a model keeps it."""

from dataclasses import dataclass
from typing import Literal

from imbforest_core.reading.reasons import Reason

ColumnKind = Literal["", "category", "scale", "date", "duration", "share", "titre", "pair"]
"""A scale is categories in an order, a share is shown as a percentage and stored as a fraction,
and a pair is one of the two numbers of 120/80. Where it is empty, the cells decide."""


@dataclass(frozen=True)
class Description:
    kind: ColumnKind = ""
    label: str = ""
    """What the column holds, where that says more than its name."""
    levels: tuple[str, ...] = ()
    """The categories that are declared; for a scale, in its order."""
    value_labels: tuple[tuple[str, str], ...] = ()
    """Stored values, each with its label."""
    no_values: tuple[float, ...] = ()
    """Stored values whose label, such as "refused", shows them to be no measurement."""
    unit: str = ""
    stray_units: tuple[str, ...] = ()
    """It has no unit, and the few cells with one of these were read as missing."""
    decimals: int | None = None
    """To how many its numbers were recorded. None if they were computed, or it is not known."""
    source: str = ""
    """Its name in the file, if that name has several parts."""
    part: str = ""
    """Which part it is: the visit or heading over it, or the first or second of a pair."""
    visit: int | None = None
    """The place of that visit in time, where each visit had a row of its own."""
    by_place: str = ""
    """If the file repeats its name, the name that counting gives it, such as `lactate_2`."""
    repeated_in: str = ""
    """The digest of that file, in which alone counting is sure to give the same column."""
    is_derived: bool = False
    """The file has no such column."""
    unused: Reason | None = None

    @property
    def is_categorical(self) -> bool:
        return self.kind in ("category", "scale")

    @property
    def full_name(self) -> str:
        return f"{self.part} {self.source}".strip()


UNDESCRIBED = Description()
