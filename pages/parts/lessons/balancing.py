"""Lesson 6: inside ETE."""

import pandas as pd

from imbforest_core.figures.lessons import balancing as figures
from imbforest_core.lessons import TREES, balancing
from imbforest_core.lessons.balancing import EVENTS, OTHERS
from pages.parts.lessons.lesson import RATES, Control, Lesson, Scene, Slide

MATHEMATICS = r"""
**ETE**, the enhanced tree ensemble (Safi and Gul, 2024), works in three steps.

1. It adds synthetic events until the classes are equal. Each is the column means of one bootstrap
   sample of the $N_1$ real events.
2. It grows many trees, and ranks each by its error on the rows it did not draw.
3. It keeps the best 20%, and flags at 0.5.

A mean of $N_1$ rows varies far less than a row does:

$$
\text{SD}(\text{synthetic}) = \frac{\text{SD}(\text{real events})}{\sqrt{N_1}}
$$

So the synthetic events form one tight clump at the real ones' centre, whether or not any event
lives there. A tree fences it off in a few cuts. **SMOTE** instead puts each new event on the line
between a real one and one of its five nearest fellow events.

**The trap.** Cross-validation tests each part of a table with a model grown on the other parts.
Balance the table first, and the tested part holds synthetic rows whose twins the model has learnt
from. It then scores well even when the labels are shuffled and there is nothing to learn. Split
first, balance only the training rows, and test on real rows alone, as the Compare page does.
"""


def _synthetic(events: int, clusters: int) -> Slide:
    rows = balancing.synthetic_rows(events, clusters)
    ete, smote = (balancing.relative_spread(rows, method) for method in ("ete", "smote"))
    where = "at the centre" if clusters == 1 else "among the non-events between the clusters"
    return Slide(
        f"ETE's synthetic events clump {where}, only **{ete:.0%}** as wide as the {events} real "
        f"ones, against **{smote:.0%}** for SMOTE's.",
        figures.synthetic_figure(rows),
        rows,
        f"Each method adds {OTHERS - events} events, to match the {OTHERS} non-events.",
    )


def _trees(keep: float) -> Slide:
    selection = balancing.select_trees(keep)
    kept = f"All {TREES}" if keep == 1 else f"The best {selection.kept} of {TREES}"
    contrast = "" if keep == 1 else f" (all {TREES} find {selection.counts_with_all.tpr:.0%})"
    return Slide(
        f"{kept} trees err on just **{selection.kept_error:.1%}** of their left-out rows, nearly "
        f"half of them synthetic, yet find **{selection.counts.tpr:.0%}** of new, real events"
        f"{contrast}.",
        figures.selection_figure(selection),
        selection.trees,
        f"Grown on {EVENTS} events, {OTHERS - EVENTS} synthetic ones and {OTHERS} non-events. "
        f"The bars on the right are for {balancing.NEW_ROWS:,} new rows of each class, at 0.5.",
    )


def _trap(labels: str, method: str) -> Slide:
    leaky, honest = balancing.leaky_and_honest(method, labels == "shuffled")
    setting = "shuffled labels and nothing to learn" if labels == "shuffled" else "the real labels"
    curves = {"before the split": leaky.curve, "inside the folds": honest.curve}
    return Slide(
        f"With {setting}, balancing before the split reports an AUC of **{leaky.auc:.2f}**, "
        f"against **{honest.auc:.2f}** inside the folds.",
        figures.trap_figure(leaky, honest),
        pd.concat([curve.assign(balanced=when) for when, curve in curves.items()]),
        f"{balancing.FOLDS}-fold cross-validation of {EVENTS} events and {OTHERS} non-events, at "
        "0.5. The left side is wrong on purpose: its test folds hold synthetic rows.",
    )


_SYNTHETIC = (
    Control("events", "Real events", (10, 20, 30, 60, 120), 30, "How many there are to copy from."),
    Control(
        "clusters",
        "The events form",
        (1, 2),
        1,
        "Two clusters lie on opposite sides of the non-events.",
        show={1: "One cluster", 2: "Two clusters"}.__getitem__,
        as_buttons=True,
    ),
)
_KEEP = Control(
    "keep",
    "Share of the trees kept",
    balancing.KEPT_SHARES,
    0.2,
    "ETE keeps the best 20%.",
    show="{:.0%}".format,
)
_TRAP = (
    Control(
        "labels",
        "Labels",
        ("shuffled", "real"),
        "shuffled",
        "Shuffling deals the labels out at random, so no model can truly beat chance.",
        show=str.title,
        as_buttons=True,
    ),
    Control(
        "method",
        "Synthetic events from",
        ("ete", "smote"),
        "ete",
        "SMOTE is followed by a plain random forest.",
        show=str.upper,
        as_buttons=True,
    ),
)
LESSON = Lesson(
    "ete",
    "ETE",
    "Inside ETE",
    "What does a forest learn from events that were made up?",
    (
        Scene("synthetic", "Synthetic events", _SYNTHETIC, _synthetic),
        Scene("trees", "Trees kept", (_KEEP,), _trees),
        Scene("trap", "The trap", _TRAP, _trap),
    ),
    MATHEMATICS,
    (*RATES, "AUC"),
)
