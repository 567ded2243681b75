"""What is said of follow-up and of weights, on a page and in a report."""

from collections.abc import Iterator

from imbforest_core.data.cohort.censoring import HEAVIEST
from imbforest_core.data.dataset import Dataset
from imbforest_core.formatting import share
from imbforest_core.models.methods import METHODS
from imbforest_core.text import counted, listed, quoted
from imbforest_core.threshold.over_time import RiskOverTime

OVER_TIME_KEY = (
    "Patients are flagged or cleared by their held-out scores. The curves allow for loss to "
    "follow-up and are for these patients, whatever prevalence is assumed. The numbers at risk are "
    "of real patients; those lost before the horizon are scored by the final model, which did not "
    "learn from their rows."
)


def over_time_verdict(found: RiskOverTime) -> str:
    risks = [f"{share(risk)} of {side.lower()} patients" for side, risk in found.at_horizon.items()]
    return f"By the horizon, the event comes to {' and '.join(risks)}."


def weight_sentences(dataset: Dataset, method: str) -> Iterator[str]:
    """For a paper's methods. There are none if every row is one patient with a known outcome."""
    name = quoted(dataset.schema.weight)
    if dataset.schema.weight_kind == "count":
        yield f"Each row of the table was taken as the number of identical patients in {name}."
    elif dataset.schema.weight_kind == "sampling":
        yield (
            f"Each patient had the sampling weight in {name}. The intervals allow for unequal "
            "weights, and not for any strata of the sampling design."
        )
    yield from _loss_sentences(dataset)
    if dataset.weighting:
        learnt = "the fit, the" if METHODS[method].learns_from_weights else "the"
        yield (
            f"The weights entered {learnt} recalibration, the threshold and every measure, and the "
            "intervals take them as known. Counts of patients, and Table 1, are not weighted."
        )


def _loss_sentences(dataset: Dataset) -> Iterator[str]:
    loss, risk = dataset.loss, dataset.horizon_risk
    if loss is None or risk is None:
        return
    if not risk.lost:
        yield "No development row was lost to follow-up before the horizon."
    else:
        curve = "a Kaplan–Meier curve of loss, as loss was not shown to depend on the predictors"
        if loss.depends_on:
            curve = (
                f"a Cox model of loss on {listed(loss.depends_on, 10)}, as a score test showed "
                "that loss depended on the predictors"
            )
        yield (
            f"Follow-up ended before the horizon in {risk.lost:,} of {counted(risk.rows, 'row')}. "
            "Each of the others was weighted by the inverse of the probability of being followed "
            f"for long enough (Graf et al., 1999). That probability came from {curve}."
        )
        if loss.is_by_site:
            yield "Each site had its own baseline of loss."
        if loss.capped:
            yield f"The weight was capped at {HEAVIEST:g} in {counted(loss.capped, 'row')}."
        yield (
            "The weights for a fit were estimated from its training rows alone. They assume that "
            "loss says nothing more about the outcome than the predictors do."
        )
    if dataset.test and dataset.test.horizon_risk and (lost := dataset.test.horizon_risk.lost):
        yield f"The test set, which lost {counted(lost, 'row')}, was weighted by its own loss."
