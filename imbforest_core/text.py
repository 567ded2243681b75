"""How messages name a user's columns and cells: short, quoted and free of control characters."""

from collections.abc import Iterable, Mapping

_LONGEST_QUOTE = 60


def printable(text: object) -> str:
    """`text` with nothing in it that could steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def quoted(text: object) -> str:
    whole = str(text)
    shown = whole if len(whole) <= _LONGEST_QUOTE else whole[: _LONGEST_QUOTE - 1] + "…"
    return f"“{printable(shown)}”"


def joined(phrases: Iterable[str], most: int = 5) -> str:
    """
    >>> joined("abc"), joined("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    items = list(phrases)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(names: Iterable[object], most: int = 5) -> str:
    return joined(map(quoted, names), most)


def described(title: str, facts: Mapping[str, str]) -> str:
    """A printout: the title, then a line for each fact that is not empty."""
    width = max(len(name) for name, fact in facts.items() if fact)
    lines = (f"  {name:<{width}}  {printable(fact)}" for name, fact in facts.items() if fact)
    return "\n".join([title, *lines])


def kept_together(group_column: str | None) -> str:
    """Follows "cross-validation". Empty without a group column."""
    return "" if group_column is None else f", keeping each {quoted(group_column)} in one fold"


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(name: str, letters: int) -> str:
    """For a chart. The middle goes, since long names often differ only at the end.

    >>> shortened("creatinine on day 12", 12), shortened("age", 12)
    ('creati…ay 12', 'age')
    """
    return (
        name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - (letters + 1) // 2 :]}"
    )
