"""The columns' names, where a header repeats some or takes two rows."""

from collections import Counter

from imbforest_core.reading.cells import tidy
from imbforest_core.reading.description import Description
from imbforest_core.reading.table import unique_names


def headings_over(width: int, above: list[str]) -> list[str]:
    """A heading that is merged over several columns stands in the first of them."""
    headings = [""]
    for heading in [*above, *[""] * width][:width]:
        headings.append(tidy(heading) or headings[-1])
    return headings[1:]


def name_columns(names: list[str], above: list[str]) -> dict[str, Description]:
    """A name for each column. The row `above`, of visits or the like, tells repeated ones apart.

    >>> list(name_columns(["age", "crp", "Na", "crp", "Na"], ["", "Day 1", "", "Day 2", ""]))
    ['age', 'Day 1 crp', 'Day 1 Na', 'Day 2 crp', 'Day 2 Na']
    """
    names = list(map(tidy, names))
    headings = headings_over(len(names), above)
    repeated = {name for name, count in Counter(names).items() if name and count > 1}
    pairs = [pair for pair in zip(headings, names, strict=True) if pair[1] in repeated]
    if len(set(pairs)) < len(pairs) or not all(heading for heading, _ in pairs):
        headings = [""] * len(names)
    described = [
        Description(source=name, part=heading, by_place=counted if name in repeated else "")
        for name, heading, counted in zip(names, headings, unique_names(names), strict=True)
    ]
    full = [each.full_name if each.by_place else each.source for each in described]
    return dict(zip(unique_names(full), described, strict=True))
