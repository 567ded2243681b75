"""What a fitted blend or logistic regression has to say of itself, in plain words."""

from typing import Any

from imbforest_core.formatting import as_set, percent
from imbforest_core.text import counted, joined, quoted

MOSTLY, LITTLE = 0.55, 0.25
"""Shares of the smooth trend."""

WHY_PENALISED = {
    "few events": "there are fewer than 5 events for each term",
    "many terms": "it has more than 600 terms",
    "overlap": "some columns repeat what others hold",
    "separation": "some value or level goes with only one outcome, or nearly so (separation)",
}


def blend_remark(blend: Any) -> str:
    if (trend := blend.shares_["trend"]) >= MOSTLY:
        gist = "mostly a smooth trend"
    elif trend <= LITTLE:
        gist = "mostly forests, which find steps and interactions"
    else:
        gist = "a mix of a smooth trend and forests"
    said = {name: percent(round(part, 2), 0) for name, part in blend.shares_.items()}
    return (
        f"On this table the blend is {gist}: the trend carries {said['trend']} of the weight, "
        f"RFQ {said['rfq']} and a Hellinger forest {said['hellinger']}. "
        "The blend is ImbForest's own method, and is not from a published paper."
    )


def logistic_remark(model: Any) -> str:
    how = "by maximum likelihood, with no penalty"
    if model.penalty_reason_ is not None:
        how = f"with a light ridge penalty, because {WHY_PENALISED[model.penalty_reason_]}"
    remark = f"The logistic regression was fitted {how}."
    if knots := model.knots_:
        each = (f"{quoted(name)} ({joined(map(as_set, at))})" for name, at in knots.items())
        remark += f" It has restricted cubic splines, with these knots, for {joined(each, 10)}."
    elif model.auto_splines or model.splines:
        remark += " It has no spline, as the events or the distinct values were too few."
    if model.wild_values_:
        remark += (
            f" It took {counted(model.wild_values_, 'value')} as missing, for lying over ten times "
            "as far from the column's median as the rest."
        )
    return remark
