"""Subgroups and rivals, as sentences and tables of text. They may quote the user's own."""

from collections.abc import Iterator, Sequence

import pandas as pd

from imbforest_core.cautions import Caution, Concern
from imbforest_core.formatting import fixed, interval, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.patients import PATIENTS
from imbforest_core.report.calibration import level_caution
from imbforest_core.text import counted, listed, quoted
from imbforest_core.threshold.calibrated import OWN
from imbforest_core.threshold.examination import Examination, PairedRival, SubgroupFigures

SUBGROUP_KEY = (
    "Every subgroup is judged at the same threshold. With few events the intervals are wide, and "
    "subgroups differ by chance alone; one is named in the text only if it differs by more."
)
RIVAL_KEY = (
    "A difference is the model's figure less the rival's, on the same patients and resamples. A "
    "rival flags at its own cut-off if it has one, and otherwise where the model's rule put it in "
    "development. Net benefit is at the model's threshold, in cases per 1,000."
)
GRAVE_LAG = 0.02
_MEASURES = {
    # A name, a scale, the decimals, and the units of the figure and of a difference.
    "auc": ("AUC", 1, 3, "", ""),
    "tpr": ("Sensitivity", 100, 1, "%", " points"),
    "tnr": ("Specificity", 100, 1, "%", " points"),
    "net_benefit": ("Net benefit", PATIENTS, 1, "", ""),
}


def subgroup_table(subgroups: Sequence[SubgroupFigures]) -> pd.DataFrame:
    def cell(subgroup: SubgroupFigures, written: str) -> str:
        return written if subgroup.events else "no events"

    return pd.DataFrame(
        {
            "Subgroup": f"{each.label} (n = {each.rows:,})",
            "Events found": f"{each.accuracy.counts.tp:,} of {each.events:,}",
            "Sensitivity": cell(each, interval(each.accuracy.sensitivity)),
            "Specificity": interval(each.accuracy.specificity),
            "AUC": cell(each, interval(each.auc, fixed)),
            "Observed / expected": interval(each.observed_over_expected, fixed),
        }
        for each in subgroups
    )


def subgroup_cautions(found: Examination, where: str) -> Iterator[Caution]:
    for column, subgroups in found.subgroups.items():
        for each in subgroups:
            among = f"{where}, where {quoted(column)} is {quoted(each.label)}"
            if each.is_missed:
                missed = each.accuracy.counts.fn
                count = "all" if missed == each.events else f"{missed:,} of"
                said = (
                    f"{among}, the model missed {count} {counted(each.events, 'event')}: a "
                    f"sensitivity of {interval(each.accuracy.sensitivity)}, against "
                    f"{share(each.others_sensitivity)} in the other patients."
                )
                yield Caution(Concern.SUBGROUP_MISSED, said, each.accuracy.sensitivity.value < 0.5)
            if each.is_miscalibrated:
                ratio = each.observed_over_expected
                yield from level_caution(ratio, among, Concern.SUBGROUP_MISCALIBRATED)


def about_lacking(found: Examination, where: str) -> str:
    names = listed(found.lacking)
    return f"{where}, nothing can be said of {names}, for lack of the column." if names else ""


def _name(rival: PairedRival) -> str:
    if rival.key == OWN:
        return f"the existing score {quoted(rival.label)}"
    return f"a plain model ({rival.label.lower()})"


def _written(estimate: Estimate, measure: str, *, is_difference: bool) -> str:
    _, scale, decimals, unit, points = _MEASURES[measure]
    if is_difference:
        return (
            interval(estimate, lambda x: f"{scale * x:+z.{decimals}f}".replace("-", "−")) + points
        )
    return interval(estimate, lambda x: f"{scale * x:.{decimals}f}{unit}".replace("-", "−"))


def rival_verdict(rival: PairedRival, where: str) -> str:
    lead, theirs = rival.lead["auc"], rival.theirs["auc"].value
    standing = "is not shown to rank patients better than"
    if not rival.has_enough_events:
        standing = f"cannot, with {counted(rival.events, 'event')}, be told apart from"
    elif lead.excludes(0):
        standing = f"ranks patients clearly {'better' if lead.value > 0 else 'worse'} than"
    return (
        f"{where}, the model {standing} {_name(rival)}: its AUC is {fixed(theirs + lead.value, 3)} "
        f"against {fixed(theirs, 3)}, a difference of {_written(lead, 'auc', is_difference=True)}."
    )


def rival_caution(rival: PairedRival, where: str) -> Caution | None:
    lead = rival.lead["auc"]
    if not rival.has_enough_events or lead.low > 0:
        return None
    if lead.high < 0:
        return Caution(
            Concern.WORSE_THAN_RIVAL, rival_verdict(rival, where), lead.value < -GRAVE_LAG
        )
    return Caution(Concern.NO_BETTER_THAN_RIVAL, rival_verdict(rival, where))


def rival_table(rivals: Sequence[PairedRival]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Rival": "" if place else f"{rival.label} (n = {rival.rows:,})",
            "Measure": _MEASURES[name][0],
            "The rival's": _written(rival.theirs[name], name, is_difference=False),
            "Difference": _written(lead, name, is_difference=True),
        }
        for rival in rivals
        for place, (name, lead) in enumerate(rival.lead.items())
    )
