"""What a reader of a comparison needs besides its verdicts, as plain text."""

from dataclasses import dataclass

from imbforest_core.compare.comparison import Comparison
from imbforest_core.compare.standing import beats_guessing
from imbforest_core.formatting import as_set, mean_count, number, percent, share
from imbforest_core.metrics.below_chance import Scored, explain_low_auc
from imbforest_core.metrics.bootstrap import RESAMPLES, Estimate
from imbforest_core.metrics.decision import risk_grid
from imbforest_core.models.methods import ETE_METHODS, METHODS, shared_fits
from imbforest_core.text import counted, joined

FAIR_RULE = (
    "A fair threshold flags a row when its risk reaches the prevalence. Each method's scores are "
    "turned into risks inside the training rows, so the rows that judge it play no part."
)
TEST_TITLE = "On the test set"
PUBLISHED_RULE = (
    "The published threshold is 0.5 for most methods, which can miss most of a rare event, and "
    "the prevalence π̂ for RFQ and its kin."
)


def basis(comparison: Comparison) -> str:
    """What the figures were measured on, and what their intervals cover."""
    units = "rows" if comparison.scored.groups is None else "groups"
    return (
        f"Measured on {comparison.source}. The 95% intervals come "
        f"from {RESAMPLES:,} resamples of those {units}, with the fitted models held fixed. All "
        "methods share the resamples, so a lead can be clear even where two intervals overlap."
    )


def about_test(test: Comparison) -> str:
    """What the figures of `Comparison.on_test` are, and are not for."""
    words = (
        f"Measured on {test.source}, at {test.rule}. Each method was fitted to all the development "
        "rows. The verdicts come from those rows alone, so that the test set stays a fair test of "
        "the method that you choose by them."
    )
    return " ".join(filter(None, [words, _low_auc(test), test.scored.caution]))


def net_benefit_term(comparison: Comparison) -> str:
    highest = share(risk_grid(comparison.dataset.prevalence)[-1])
    return (
        "The events found per row, less a charge for false alarms, averaged over acting at every "
        f"risk up to {highest}."
    )


def notes(comparison: Comparison) -> list[str]:
    """What a reader could take the wrong way."""
    same = (
        "at fair thresholds they are the same" if comparison.is_fair else "only thresholds differ"
    )
    found = [
        f"{_names(keys)} are one forest, fitted once: {same}."
        for keys in shared_fits(comparison.results).values()
        if len(keys) > 1
    ]
    if unlearnt := [key for key, result in comparison.results.items() if not result.is_calibrated]:
        found.append(
            f"The training rows held too few events to learn risks from the scores of "
            f"{_names(unlearnt)}, so the risks and the fair threshold take those scores at their "
            "word."
        )
    return [*found, *filter(None, [_low_auc(comparison)])]


def _low_auc(comparison: Comparison) -> str:
    if comparison.dataset.all_classes:
        return ""
    aucs = {key: comparison.estimate(key, "auc") for key in comparison.results}
    low = [key for key, auc in aucs.items() if explain_low_auc(auc)]
    if not low:
        return ""
    lowest = min(low, key=lambda key: aucs[key].value)
    if comparison.dataset.test is None and beats_guessing(comparison):
        return (
            f"{METHODS[lowest].label} has an AUC of {number(aucs[lowest].value)}, under the 0.5 of "
            "guessing, although another method does learn from this table. Do not use it here."
        )
    where: Scored = "held out" if comparison.dataset.test is None else "new cohort"
    return f"{METHODS[lowest].label}: {explain_low_auc(aucs[lowest], where)}"


@dataclass(frozen=True)
class FoldedRemark:
    line: str
    more: str
    """For whoever wants the reason."""


def ete_reading(comparison: Comparison) -> FoldedRemark | None:
    """ETE's own figures at its published threshold and, only if that fails it, the reason."""
    key = next((key for key in ETE_METHODS if key in comparison.results), None)
    scored = comparison.scored
    # Where the event is not the smaller class, ETE adds no rows and there is nothing to explain.
    if key is None or comparison.dataset.prevalence >= 0.5:
        return None
    result = comparison.results[key]
    own, fair = (
        {name: float(draws[0]) for name, draws in each.measures.items()}
        for each in (result.own, result.fair)
    )
    line = (
        f"At its published threshold of {as_set(result.own.threshold)}, {METHODS[key].label} finds "
        f"{mean_count(own['tp'])} of {counted(scored.events, 'event')}"
    )
    more = (
        f"By its paper's measures, its PPV is {percent(own['precision'])} and its error rate "
        f"{percent(own['error_rate'], 2)}, against {percent(scored.prevalence, 2)} for flagging "
        "nobody. Balancing a table before it is split puts synthetic events among the test rows "
        "and flatters ETE; here only real rows are scored."
    )
    gain = Estimate.of_difference(result.fair.measures["g_mean"], result.own.measures["g_mean"])
    if not (comparison.is_clear(gain) and gain.value > 0 and beats_guessing(comparison)):
        return FoldedRemark(f"{line}.", more)
    return FoldedRemark(
        f"{line}. At a fair threshold the same model finds {mean_count(fair['tp'])}, with "
        f"{mean_count(fair['fp'])} false alarms in place of {mean_count(own['fp'])}.",
        "ETE's synthetic events are averages of real ones and form one tight clump, which a tree "
        f"fences off in a few cuts, so real events stay as rare to it as before. {more}",
    )


def _names(keys: list[str]) -> str:
    return joined(METHODS[key].label for key in keys)
