"""What a threshold does to 1,000 patients, following the drag: on What-if, and in the report."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imbforest_core.figures import icons
from imbforest_core.formatting import fixed, people, share
from imbforest_core.metrics.patients import FATES
from imbforest_core.report import wording
from imbforest_core.report.boards.control import Mark, control_data, with_control
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.web import source
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.q_scale import q_grid

_SHARES = ("risk", "sensitivity", "specificity", "flagged_share")


def stops(scenario: Scenario) -> pd.DataFrame:
    """The consequences at every threshold that can be dragged to."""
    thresholds = q_grid(scenario.calibrated.held_out, scenario.q)
    return scenario.at(thresholds)


def patients_data(scenario: Scenario) -> dict[str, Any]:
    """For faces.html and patients.html."""
    return _data(scenario, stops(scenario), say=wording.beside_the_counts)


def add_what_if(document: Document, scenario: Scenario) -> None:
    """The curves are plain counts. What is typed is looked up among the figures that are shown."""
    table = stops(scenario)
    tpr, fpr = scenario.calibrated.counts.rates(table.q)
    numbers = {"tpr": tpr, "tnr": 1 - fpr, "g_mean": np.sqrt(tpr * (1 - fpr))}
    numbers |= {"sensitivity_value": table.sensitivity, "risk_value": table.risk}
    more = pd.DataFrame(numbers).round(12)
    more["g_mean_shown"] = np.sqrt(table.sensitivity * table.specificity).map(fixed)
    mark = Mark("The study's threshold", scenario.q, "Return to the threshold that the study chose")
    data = _data(scenario, table, [mark], more) | {"basis": _basis(scenario, len(table))}
    own = {kind: source(__package__, f"report.{kind}") for kind in ("html", "css", "js")}
    document.board(**with_control(own, "curves", "patients"), data=data)


def _basis(scenario: Scenario, thresholds: int) -> str:
    assumed = scenario.clinic_prevalence
    where = f", at a prevalence of {share(assumed)}" if assumed else ""
    said = (
        f"Counted on the held-out development rows{where}, at the nearest of {thresholds:,} "
        "thresholds.",
        "The study's own figures also allow for the luck of tuning." * bool(scenario.luck.any()),
        "A sensitivity that you type is only what those rows show, and new patients may fall short "
        "of it. The rest of the report, and what prints, keep the study's threshold.",
    )
    return " ".join(filter(None, said))


def _data(
    scenario: Scenario,
    table: pd.DataFrame,
    marks: Sequence[Mark] = (),
    more: pd.DataFrame | None = None,
    say: Callable[[Any], str] = wording.per_thousand,
) -> dict[str, Any]:
    rows = table.to_dict("records")
    shown = pd.DataFrame(
        {
            "q": table.q,
            "sentence": list(map(say, rows)),
            "icon_ends": icons.icon_ends(table).tolist(),
            **{name: table[name].map(share) for name in _SHARES},
            "alarms_per_miss": table.alarms_per_miss.map(people),
            **pd.DataFrame(map(wording.fates, rows))[list(FATES)],
        }
    )
    pictures = {
        "icons": icons.icon_array(scenario.outcome),
        "keys": {fate: icons.icon_key(fate) for fate in FATES},
    }
    shown = pd.concat([shown, more], axis=1)
    return control_data(shown, scenario.calibrated.held_out, scenario.q, marks, pictures)
