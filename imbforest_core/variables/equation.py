"""A logistic regression's equation in the table's own units, from a fit or from a model file."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from imbforest_core.formatting import number
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.linear.splines import Spline
from imbforest_core.models.linear.terms import Line, Lookup
from imbforest_core.text import joined

EQUATION_KEY = (
    "A condition in square brackets counts 1 if it holds and 0 if not, and (x)₊ is x or 0, "
    "whichever is greater. The equation is for a patient whose inputs are all known."
)
_Term = tuple[str, float]
"""A symbol and its coefficient. The constant has no symbol."""


def equation_terms(
    model: FrozenLogistic, names: Sequence[str], references: Mapping[str, int] | None = None
) -> list[_Term]:
    """The constant first. A category is set against its level in `references`, or its first."""
    terms: list[_Term] = []
    for name, levels, effect in zip(
        names, model.columns.levels, model.additive.effects, strict=True
    ):
        if isinstance(effect, Line):
            if slope := float(effect.slopes[0]) / effect.deviation:
                terms += [("", -slope * effect.mean), (name, slope)]
        elif isinstance(effect, Spline):
            terms += _spline_terms(name, effect)
        else:
            terms += _level_terms(name, levels or (), effect, (references or {}).get(name, 0))
    constant = model.additive.intercept + sum(value for symbol, value in terms if not symbol)
    return [("", constant), *(term for term in terms if term[0])]


def equation(
    model: FrozenLogistic, names: Sequence[str], references: Mapping[str, int] | None = None
) -> str:
    """A line for each term, then one for the score, and one for each bend of a spline."""
    (_, constant), *terms = equation_terms(model, names, references)
    lines = [f"log odds = {'−' * (constant < 0)}{_size(constant)}"]
    lines += [f"    {_signed(value)} × {symbol}" for symbol, value in terms]
    lines.append("score = 1 / (1 + exp(−log odds))")
    for name, effect in zip(names, model.additive.effects, strict=True):
        lines += _bends(name, effect) if isinstance(effect, Spline) else ()
    return "\n".join(lines)


def _size(value: float) -> str:
    return number(abs(value), ".6g")


def _signed(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {_size(value)}"


def _level_terms(name: str, levels: Sequence[str], effect: Lookup, base: int) -> Iterator[_Term]:
    """Rare levels that share a term stay together."""
    if not levels:
        return
    effects = effect.table[:-1, 0]
    yield "", float(effects[base])
    gaps = (effects - effects[base]).round(12)
    for gap in dict.fromkeys(gaps[gaps != 0].tolist()):
        named = [levels[place] for place in np.flatnonzero(gaps == gap).tolist()]
        yield f"[{name} is {'one of ' * (len(named) > 1)}{joined(named)}]", gap


def _spline_terms(name: str, spline: Spline) -> Iterator[_Term]:
    constant, slopes = float(spline.weights[0, 0]), spline.weights[1:, 0] / spline.span
    yield "", constant - float(slopes[0] * spline.knots[0])
    yield from ((name + "′" * bend, slope) for bend, slope in enumerate(slopes.tolist()))


def _bends(name: str, spline: Spline) -> Iterator[str]:
    def cube(knot: float) -> str:
        return f"({name} {'+' if knot < 0 else '−'} {abs(knot):.12g})₊³"

    *starts, inner, last = spline.knots.tolist()
    for bend, start in enumerate(starts, 1):
        first, second = (last - start) / (last - inner), (inner - start) / (last - inner)
        yield (
            f"{name}{'′' * bend} = ({cube(start)} − {first:.9g} × {cube(inner)} + {second:.9g} × "
            f"{cube(last)}) / {spline.span**2:.9g}"
        )
