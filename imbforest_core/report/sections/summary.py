"""The first page: what was found, and what is most wrong with it. The commands print it too."""

import re
from collections.abc import Sequence
from itertools import accumulate

from imbforest_core.cautions import Caution
from imbforest_core.data.overview import prevalence_words
from imbforest_core.deploy.model import SavedModel
from imbforest_core.formatting import fixed, interval, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.intervals import Accuracy
from imbforest_core.report import calibration, elsewhere, wording
from imbforest_core.report.appraisal import IN_DEVELOPMENT, IN_FILE, IN_TEST
from imbforest_core.report.document.blocks import Document
from imbforest_core.study.examining import ValidatedFile
from imbforest_core.study.study import Study
from imbforest_core.text import counted

MOST_WRONG = "What is most wrong"
NOTHING_WRONG = (
    "These checks found nothing to hold against the model. They cannot see how the patients were "
    "chosen or measured."
)
FIRST_CAUTIONS, FIRST_LETTERS = 5, 1150
"""What the first page has room for."""
_COHORT = re.compile(f"^({IN_DEVELOPMENT}|{IN_TEST}|{IN_FILE}), ")


def first_cautions(cautions: Sequence[Caution]) -> Sequence[Caution]:
    letters = accumulate(len(caution.text) for caution in cautions[:FIRST_CAUTIONS])
    return cautions[: max(1, sum(total <= FIRST_LETTERS for total in letters))]


def _add_most_wrong(document: Document, cautions: Sequence[Caution], is_paged: bool) -> None:
    shown = first_cautions(cautions) if is_paged else cautions
    document.heading(MOST_WRONG, 2)
    document.bullets(map(str, shown), "cautions")
    if not cautions:
        document.paragraph(NOTHING_WRONG)
    elif rest := len(cautions) - len(shown):
        document.paragraph(f"The pages below have {counted(rest, 'further caution')}.", tone="note")


def add_further_cautions(document: Document, cautions: Sequence[Caution]) -> None:
    """Those that neither the first page nor the results have given."""
    # Under its cohort's heading, a finding is given without the words that name the cohort.
    if rest := [x.text for x in cautions if not document.says(_COHORT.sub("", x.text))]:
        document.heading("Further cautions")
        document.bullets(rest, "cautions")


def add_study_summary(
    document: Document, study: Study, cautions: Sequence[Caution], *, is_paged: bool = True
) -> None:
    dataset, scenario, test = study.dataset, study.scenario, study.test
    assessment = study.own_assessments[0]
    document.paragraph(
        f"A model ({scenario.calibrated.label}) was developed on {counted(dataset.rows, 'row')} "
        f"with {counted(dataset.events, 'event')} ({prevalence_words(dataset)}), and set to "
        f"flag at a risk of {share(scenario.outcome['risk'])} "
        f"(a score {wording.cut_off(scenario)}).",
        f"In internal validation {_headline(assessment.auc, scenario.accuracy)}",
        ""
        if test is None
        else f"Frozen and applied to the test set ({counted(test.rows, 'row')}, "
        f"{counted(test.events, 'event')}), {_headline(test.estimates['auc'], test.accuracy)}",
        elsewhere.sites_headline(study.sites) if study.sites else "",
        tone="lead",
        topic="summary",
    )
    _add_most_wrong(document, cautions, is_paged)
    key = (
        f"Development was measured on {scenario.calibrated.held_out.source}. Brackets hold 95% "
        f"intervals. {calibration.BY_CONSTRUCTION} {elsewhere.judged_at(scenario, test)}"
    )
    table = elsewhere.frozen_table(scenario, assessment, test)
    document.table(table, note=key, topic="performance")


def _headline(auc: Estimate, found: Accuracy) -> str:
    return (
        f"its AUC was {interval(auc, fixed)}, its sensitivity {interval(found.sensitivity)} and "
        f"its specificity {interval(found.specificity)}."
    )


def add_file_summary(
    document: Document, file: ValidatedFile, cautions: Sequence[Caution], *, is_paged: bool = True
) -> None:
    found = file.validation
    ranking = f"The AUC is {interval(found.assessment.auc, fixed)}." if found.assessment else ""
    document.paragraph(wording.validation_verdict(found), ranking, tone="lead", topic="summary")
    _add_most_wrong(document, cautions, is_paged)
    table = elsewhere.saved_table(file.scored.model, file.development, found)
    document.table(table, note=saved_key(file.scored.model), topic="performance")


def saved_key(model: SavedModel) -> str:
    caveat = (
        "Those rows cannot test the update."
        if model.recalibrated_on
        else calibration.BY_CONSTRUCTION
    )
    return (
        f"When it was made, it was measured on {model.training.measured_on}. Brackets hold 95% "
        f"intervals. {caveat}"
    )
