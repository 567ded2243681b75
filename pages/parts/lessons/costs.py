"""Lesson 3: a threshold is a price."""

import math

from imbforest_core.figures.lessons.costs import cost_figure
from imbforest_core.lessons.costs import PER_ROWS, WORLD, Prices
from pages.parts.lessons.lesson import Control, Lesson, Scene, Shortcut, Slide

MATHEMATICS = r"""
Let a false alarm cost $\ell_0$ and a miss $\ell_1$. For a row whose true risk is $p$, flagging
costs $\ell_0 (1 - p)$ on average and not flagging costs $\ell_1 p$. Flagging is the cheaper when

$$
p \ge \frac{\ell_0}{\ell_0 + \ell_1}
$$

and no rule has a lower expected cost, or *weighted risk* (O'Brien and Ishwaran, 2019,
**Theorem 1**). Only the ratio of the two costs matters.

Read backwards, every threshold names a price: at $q$, a miss is worth $(1 - q)/q$ false alarms.
So 0.5 says that the two errors are equally bad, and $q = \pi$ says that a miss is worth
$(1 - \pi)/\pi$ false alarms. That is the **imbalance ratio** IR, the non-events per event.

If you know your costs, use them and not $\pi$. The rule needs a true risk, which a forest's score
is only roughly; the What-if page converts one to the other.
"""
_IR = round(WORLD.imbalance_ratio)


def _slide(alarm: float, miss: float) -> Slide:
    prices = Prices(alarm, miss)
    lowest, usual = prices.total(prices.best_q), prices.total(0.5)
    if alarm == miss:
        moral = "so flagging at 0.5 assumes that a miss is no worse than a false alarm"
    elif math.isclose(prices.best_q, WORLD.prevalence):
        moral = f"so flagging at **π** prices a miss at IR = {_IR} false alarms"
    else:
        moral = f"while 0.5 would cost {usual:,.1f}"
    return Slide(
        f"When a false alarm costs {alarm} and a miss {miss}, the cost is lowest at "
        f"**q = {prices.best_q:.3g}** ({lowest:,.1f} per {PER_ROWS:,} rows), {moral}.",
        cost_figure(prices),
        prices.curve(),
        f"Exact, for two normal classes with π = {WORLD.prevalence:.0%}. With no model, one flags "
        f"everyone or no one, whichever is cheaper: here that costs {prices.without_model:,.0f}.",
    )


_CONTROLS = (
    Control(
        "alarm",
        "Cost of a false alarm, ℓ₀",
        (1, 2, 3, 5, 10),
        1,
        "Of flagging a row that is no event, in any unit.",
    ),
    Control(
        "miss",
        "Cost of a miss, ℓ₁",
        (1, 2, 3, 5, 9, 19, 49, 99, 199),
        9,
        "Of not flagging an event, in the same unit.",
    ),
)
_AT_PREVALENCE = Shortcut("Price a miss at IR", lambda _: {"alarm": 1, "miss": _IR})
LESSON = Lesson(
    "costs",
    "Costs",
    "A threshold is a price",
    "How many false alarms would you accept to avoid one miss?",
    (Scene("curve", "Costs", _CONTROLS, _slide, _AT_PREVALENCE),),
    MATHEMATICS,
    ("Prevalence", "Imbalance ratio"),
)
