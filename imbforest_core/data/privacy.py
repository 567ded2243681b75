"""Keeping an identifier's values out of all that a Dataset says, and so out of every report."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.cohort.selection import Selection
from imbforest_core.data.dataset import Dataset
from imbforest_core.reading.cells import find_name
from imbforest_core.text import quoted


def about_conditions(selection: Selection, identifiers: Collection[str]) -> Iterator[str]:
    for condition, doubts in selection.doubts.items():
        if condition.column not in identifiers:
            yield from doubts
        elif doubts:
            yield (
                f"A value in {quoted(condition.withheld)} is not in the table as it was typed. "
                "Check the count of the rows that were left out."
            )


def withheld(dataset: Dataset, selection: Selection) -> Dataset:
    """`dataset` with its conditions fit to publish, wherever it or its test set quotes them."""

    def public(condition: Condition) -> str:
        return condition.withheld if condition.column in dataset.identifiers else str(condition)

    conditions = [*selection.doubts, *selection.conditions]
    swaps = {quoted(condition): quoted(public(condition)) for condition in conditions}

    def scrubbed(words: str) -> str:
        for private, shown in swaps.items():
            words = words.replace(private, shown)
        return words

    def scrub(part: Dataset) -> Dataset:
        flow = tuple(replace(step, label=scrubbed(step.label)) for step in part.flow)
        return replace(part, flow=flow, warnings=tuple(map(scrubbed, part.warnings)))

    choices, test = dataset.choices, dataset.test and scrub(dataset.test)
    held_out_by = choices.hold_out and public(Condition.parse(choices.hold_out))
    if test and held_out_by:
        test = replace(test, name=f"{dataset.name}, rows with {held_out_by}")
    codes = dataset.missing_codes
    return replace(
        scrub(dataset),
        test=test,
        held_out_by=held_out_by,
        conditions=tuple(public(Condition.parse(written)) for written in choices.where),
        missing_codes=tuple(c for c in codes if not find_name(c.column or "", dataset.identifiers)),
    )
