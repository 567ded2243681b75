"""An option is declared once, on the field that holds it.

Its flag, the check of its Python argument, its place in a study file and in "This as Python" all
follow from that declaration.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, TypeVar

from imbforest_core.errors import SettingError
from imbforest_core.formatting import read_number
from imbforest_core.text import joined, quoted

Holder = TypeVar("Holder", bound=Any)
Keywords = dict[str, Any]
Spelling = Callable[["Option"], str]
"""How a message names an option: as a Python argument, or as a flag."""


class Kind:
    """What an option takes. This base is any text."""

    metavar = "TEXT"
    is_repeated = False
    """Its flag may be given several times."""
    none = ""
    """The word that stands for None after its flag, if it has one."""

    def parse(self, name: str, typed: str) -> Any:
        """What follows a flag, as Python would give it."""
        return typed

    def read(self, name: str, value: Any) -> Any:
        """What Python gave, checked and as the field holds it. Reading it again changes nothing."""
        if not isinstance(value, str | int):
            raise SettingError(f"{name} is a {type(value).__name__}, but must be text.")
        # Such as a terminal's bytes in another encoding, which no file could hold.
        return str(value).encode(errors="replace").decode()

    def written(self, value: Any) -> Any:
        """The field's value as Python would give it."""
        return value


class Texts(Kind):
    """One text or several, each once.

    >>> Texts().read("event", "died"), Texts().read("event", [3, 4.0, 3])
    (('died',), ('3', '4.0'))
    """

    is_repeated = True

    def read(self, name: str, value: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys(Kind.read(self, name, text) for text in as_texts(value)))

    def written(self, value: Any) -> Any:
        return value[0] if len(value) == 1 else value


def as_texts(values: Any) -> tuple[str, ...]:
    """One value or several, as a table spells them."""
    if values is None:
        return ()
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return tuple(map(str, [values] if is_one else values))


class Switch(Kind):
    """Its flag takes no value, and stands for `when_given`."""

    def __init__(self, when_given: Any = True) -> None:
        self.when_given = when_given

    def read(self, name: str, value: Any) -> Any:
        return value if value is None else bool(value)


@dataclass(frozen=True)
class Whole(Kind):
    least: int
    most: int = 2**63 - 1
    metavar = "N"

    def parse(self, name: str, typed: str) -> Any:
        return int(typed) if typed.removeprefix("-").isdecimal() else typed

    def read(self, name: str, value: Any) -> int:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if not (is_whole and self.least <= value <= self.most):
            top = f" to {self.most:,}" * (self.most < 2**63 - 1)
            raise SettingError(f"{name} is {value!r}. Give a whole number from {self.least}{top}.")
        return int(value)


@dataclass(frozen=True)
class Number(Kind):
    low: float = -math.inf
    high: float = math.inf
    includes_limits: bool = True
    metavar = "N"
    noun = "number"

    def parse(self, name: str, typed: str) -> float:
        try:
            return read_number(typed)
        except SettingError as error:
            raise SettingError(f"{name}: {error}") from None

    def read(self, name: str, value: Any) -> float:
        number = (
            float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
        )
        at_limit = self.includes_limits and number in (self.low, self.high)
        if not math.isfinite(number) or not (self.low < number < self.high or at_limit):
            raise SettingError(f"{name} is {value!r}. Give a {self.noun}{self.limits}.")
        return number + 0.0

    @property
    def limits(self) -> str:
        words = ("from", "to") if self.includes_limits else ("above", "and below")
        ends = zip(words, (self.low, self.high), strict=True)
        return "".join(f" {word} {end:g}" for word, end in ends if math.isfinite(end))


@dataclass(frozen=True)
class Share(Number):
    """
    >>> Share().parse("--risk", "0.1"), Share().parse("--risk", "12,5%")
    (0.1, 0.125)
    """

    low: float = 0.0
    high: float = 1.0
    metavar = "SHARE"
    noun = "share"

    def parse(self, name: str, typed: str) -> float:
        number = super().parse(name, typed.removesuffix("%"))
        return round(number / 100, 15) if typed.endswith("%") else number

    @property
    def limits(self) -> str:
        return f"{super().limits}, such as 0.9 for 90%"


class OneOf(Kind):
    def __init__(self, words: Mapping[str, str] | Iterable[str]) -> None:
        """The values, or for each the word that stands for it after a flag."""
        self.words = dict(words) if isinstance(words, Mapping) else {word: word for word in words}
        self.metavar = f"{{{','.join(self.words.values())}}}"

    def parse(self, name: str, typed: str) -> str:
        values = {word: value for value, word in self.words.items()}
        return values[OneOf(list(values)).read(name, typed)]

    def read(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in self.words:
            known = ", ".join(map(repr, self.words))
            raise SettingError(f"{name} is {value!r}. Choose from {known}.")
        return value


@dataclass(frozen=True)
class Option:
    keyword: str
    """Its argument in Python."""
    kind: Kind
    help: str
    flag_name: str = ""
    """If the flag is not the keyword with hyphens."""
    metavar: str = ""

    @property
    def flag(self) -> str:
        return self.flag_name or f"--{self.keyword.replace('_', '-')}"


def by_keyword(option: Option) -> str:
    return option.keyword


@dataclass(frozen=True)
class Declaration:
    """The options that set one field."""

    options: Iterable[Option]
    merge: Callable[[Any, Keywords, Spelling], Any]
    """The field's new value, from its old one and those of these options that were given."""
    split: Callable[[Any], Keywords]
    """The options that would give a value, less any at its default."""
    check: Callable[[Any], Any] = lambda value: value


def declared(default: Any, declaration: Declaration) -> Any:
    """A field that several options set together. `default` may be a factory."""
    given = {"default_factory" if callable(default) else "default": default}
    return field(**given, metadata={"declaration": declaration})


def option(default: Any, keyword: str, kind: Kind, help: str, **spelling: Any) -> Any:
    """A field that one option sets. With `adds=`, what is given joins what a study holds."""
    add, also = spelling.pop("adds", None), spelling.pop("also", ())

    def merge(old: Any, given: Keywords, _: Spelling) -> Any:
        return add(old, given[keyword]) if add else given[keyword]

    def check(value: Any) -> Any:
        return value if value is None and default in (None, MISSING) else kind.read(keyword, value)

    def split(value: Any) -> Keywords:
        return {keyword: value if value is None else kind.written(value)}

    options = Option(keyword, kind, help, **spelling), *also
    return declared(default, Declaration(options, merge, split, check))


def part(holder: type, *, is_optional: bool = False) -> Any:
    """A field that holds a dataclass of options. An optional one is None until any is given."""

    def merge(old: Any, given: Keywords, spell: Spelling) -> Any:
        if old is not None:
            return edited(old, given, spell)
        needed = {
            name: next(iter(declaration.options))
            for name, declaration in _declarations(holder)
            if _default_of(holder, name) is MISSING
        }
        if lacking := [spell(each) for each in needed.values() if each.keyword not in given]:
            named = joined(spell(each) for each in options_of(holder) if each.keyword in given)
            raise SettingError(f"{named} cannot stand alone. Give {joined(lacking)} too.")
        start = holder(**{name: given[each.keyword] for name, each in needed.items()})
        return edited(start, given, spell)

    declaration = Declaration(
        tuple(options_of(holder)), merge, lambda value: keywords_of(value) if value else {}
    )
    return declared(None if is_optional else holder, declaration)


def _declarations(holder: Any) -> Iterator[tuple[str, Declaration]]:
    return ((f.name, f.metadata["declaration"]) for f in fields(holder) if f.metadata)


def _default_of(holder: Any, name: str) -> Any:
    (found,) = (each for each in fields(holder) if each.name == name)
    return found.default if found.default_factory is MISSING else found.default_factory()


def options_of(holder: Any, *names: str) -> Iterator[Option]:
    """Those of a dataclass, or of only the fields named."""
    for name, declaration in _declarations(holder):
        if name in names or not names:
            yield from declaration.options


def check_options(holder: Any) -> None:
    """For `__post_init__`, so that whatever can be made can be saved and opened."""
    for name, declaration in _declarations(holder):
        object.__setattr__(holder, name, declaration.check(getattr(holder, name)))


def edited(holder: Holder, given: Mapping[str, Any], spell: Spelling = by_keyword) -> Holder:
    """`holder` with those of the options `given` that are its own."""
    changes = {}
    for name, declaration in _declarations(holder):
        own = {}
        for each in declaration.options:
            if each.keyword in given and each.keyword not in own:
                value = given[each.keyword]
                own[each.keyword] = value if value is None else each.kind.read(spell(each), value)
        if own:
            changes[name] = declaration.merge(getattr(holder, name), own, spell)
    return replace(holder, **changes)


def keywords_of(holder: Any, *names: str, base: Any = None) -> Keywords:
    """The options that make `holder` out of `base`, or else out of the defaults."""
    keywords: Keywords = {}
    for name, declaration in _declarations(holder):
        value, usual = getattr(holder, name), getattr(base, name, _default_of(holder, name))
        # A count of 1 column and a share of 1.0 are equal, and mean opposite things.
        if (name in names or not names) and repr(value) != repr(usual):
            keywords |= declaration.split(value)
    return keywords


def refusal(name: str, typed: object, remedy: str) -> SettingError:
    return SettingError(f"{name} is {quoted(typed)}. {remedy}")
