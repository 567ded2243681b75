"""A method's measures on held-out rows, each with its bootstrap draws."""

import numpy as np
from numpy.typing import NDArray

from imbforest_core.data.rows import Rows
from imbforest_core.metrics import thresholds
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, Measures, NextPatient
from imbforest_core.metrics.multiclass import ClassRates

Counts = NDArray[np.float64]

RANKS_TURN = 0.2
"""Two methods often flag a patient differently, but seldom rank one first and last."""


def flag_measures(
    bootstrap: Bootstrap, y: NDArray[np.bool_], flagged: NDArray[np.bool_]
) -> Measures:
    """The confusion counts and the rates that follow from them."""
    unseen = next_patients(bootstrap, y, flagged, event=(3, 2), other=(0, 1))
    measures = bootstrap.measure(2 * y + flagged, 4, _from_confusion, unseen)
    if bootstrap.rows.weights is not None:  # A sum of weights must not pass for patients.
        for name, count in thresholds.Counts.of(bootstrap.rows, flagged).patients.items():
            measures[name] = np.full_like(measures[name], count)
    return measures


def next_patients(
    bootstrap: Bootstrap,
    y: NDArray[np.bool_],
    values: NDArray,
    event: tuple[int, int],
    other: tuple[int, int],
    turns: float = 1.0,
) -> list[NextPatient]:
    """One more event and one more non-event, each with its best and its worst cell."""
    sides = (event, y), (other, ~y)
    return [
        NextPatient(*cells, bootstrap.rows_per_patient(rows, values), turns)
        for cells, rows in sides
    ]


def ranking_measures(
    bootstrap: Bootstrap, y: NDArray[np.bool_], scores: NDArray[np.float64]
) -> Measures:
    """ROC AUC and average precision.

    Both depend only on where rows stand among the events' distinct scores. So the rows go into
    three cells for each such score (non-events just below it, non-events tied with it, events at
    it), and a last one for non-events above them all. With few events there are few cells.
    """
    # The two infinite levels are for the next event.
    levels = np.concatenate([[-np.inf], np.unique(scores[y]), [np.inf]])
    cells = 3 * np.searchsorted(levels, scores) + np.isin(scores, levels) + y
    last = 3 * len(levels)
    unseen = next_patients(
        bootstrap, y, cells, event=(last - 1, 2), other=(0, last), turns=RANKS_TURN
    )
    return bootstrap.measure(cells, last + 1, _from_ranks, unseen)


def beats_chance(rows: Rows, scores: NDArray[np.float64], seed: int) -> bool:
    """Whether held-out scores rank the rows better than luck would. A row may lack one (NaN)."""
    scored = ~np.isnan(scores)
    rows = rows.take(scored)
    if not 0 < rows.y.sum() < len(rows):
        return False
    draws = ranking_measures(Bootstrap(rows, seed), rows.y, scores[scored])
    return Estimate.from_draws(draws["auc"]).beats(0.5)


def class_measures(
    bootstrap: Bootstrap, truth: NDArray[np.integer], predicted: NDArray[np.integer], classes: int
) -> Measures:
    """The G-means, error rate, ("tpr", k) and ("pair", j, k). Class 0 is the largest."""
    is_right = truth == predicted
    unseen = [
        NextPatient(2 * k + 1, 2 * k, bootstrap.rows_per_patient(truth == k, is_right))
        for k in range(classes)
    ]
    return bootstrap.measure(2 * truth + is_right, 2 * classes, _from_class_counts, unseen)


def _from_confusion(counts: Counts) -> Measures:
    tn, fp, fn, tp = counts
    tpr, tnr = tp / (tp + fn), tn / (tn + fp)
    return {
        "tp": tp,
        "fp": fp,
        "tn": tn,
        "fn": fn,
        "tpr": tpr,
        "tnr": tnr,
        "g_mean": np.sqrt(tpr * tnr),
        "precision": tp / (tp + fp),
        "error_rate": (fp + fn) / counts.sum(axis=0),
    }


def _from_ranks(counts: Counts) -> Measures:
    just_below, tied, events = counts[:-1:3], counts[1::3], counts[2::3]
    all_events = events.sum(axis=0)
    all_others = counts.sum(axis=0) - all_events
    others_below = np.cumsum(just_below + tied, axis=0) - tied
    tp = all_events - np.cumsum(events, axis=0) + events
    # A level that flags nothing holds no event either, so its precision has no weight.
    precision = tp / np.maximum(tp + all_others - others_below, 1e-9)
    auc = (events * (others_below + tied / 2)).sum(axis=0) / (all_events * all_others)
    average_precision = (events * precision).sum(axis=0) / all_events
    # Fractional counts can carry a sum a rounding error past 1.
    return {"auc": np.minimum(auc, 1), "average_precision": np.minimum(average_precision, 1)}


def _from_class_counts(counts: Counts) -> Measures:
    missed, found = counts[::2], counts[1::2]
    rates = ClassRates(found / (found + missed), largest=0)
    return {
        "g_mean": rates.g_mean,
        "weighted_g_mean": rates.weighted_g_mean,
        "error_rate": missed.sum(axis=0) / counts.sum(axis=0),
        **{("tpr", position): tpr for position, tpr in enumerate(rates.tpr)},
        **{("pair", *pair): g_mean for pair, g_mean in rates.pairwise.items()},
    }


def is_as_good(lead: Estimate) -> bool:
    """Whether a model with this lead in AUC is neither clearly behind nor a point behind.

    >>> [is_as_good(Estimate(lead, lead - 0.03, lead + 0.03)) for lead in (-0.005, -0.02)]
    [True, False]
    """
    return lead.value >= -0.01 and not lead.high < 0
