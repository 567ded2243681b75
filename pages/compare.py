"""Which method should I use, and is the difference real?"""

from collections.abc import Callable

import streamlit as st

from imbforest_core.compare import remarks, verdict
from imbforest_core.compare.comparison import Comparison
from imbforest_core.models.methods import METHODS
from imbforest_core.text import joined
from pages.parts.compare import answers, details, picker
from pages.parts.compare.rates import show_rates
from pages.shell import assets, jobs, python_script, state, text
from pages.shell.sections import section

UNASKED_SECONDS = 120
"""A longer comparison waits for a click, so that its methods can be chosen first."""

study = state.current_study()
dataset, settings, keys = study.dataset, study.analysis.settings, study.methods_to_compare
python_script.note(compared=keys)
assets.add_styles("parts/compare")


def comparison_so_far() -> Comparison:
    """Methods that this visitor has already run on the same terms are not run again."""
    # Asked even when nothing is missing, since that is what stops a method that was taken away.
    seconds = study.seconds_to_compare(keys)
    arrived, _ = jobs.stream(
        "compare",
        lambda: study.compare_each(keys),
        title="Comparing",
        dataset=dataset,
        settings=settings,
        inputs=(frozenset(keys), study.analysis.validation),
        button="Compare the methods" if seconds > UNASKED_SECONDS else None,
    )
    for outcome in arrived:  # The job may be another visitor's, on the same sample.
        study.compared_method(outcome.key).keep(outcome)
    comparison = study.comparison_of(keys, finish=False)
    tried = tuple(dict.fromkeys([*state.current_analysis().tried, *comparison.results]))
    state.edit(tried=tuple(key for key in METHODS if key in tried))
    return comparison


def show_basis(comparison: Comparison) -> None:
    words = [f"Measured on {comparison.source}, with 95% intervals.", *remarks.notes(comparison)]
    thinned = [key for key in comparison.results if METHODS[key].heeded(settings).majority_ratio]
    if thinned:
        names = joined(METHODS[key].label for key in thinned)
        words.append(f"Subsampling is on for {names}; see Model settings.")
    st.caption(f"{text.literal(' '.join(words))}{text.leak_caution(comparison.scored)}")


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Compare", anchor=False)
    with st.popover("Methods", icon=":material/checklist:"), st.container(width=640):
        picker.choose_methods()
    with st.popover("Validation", icon=":material/tune:"):
        picker.choose_validation()
# Each part has its own container, so that none moves when another appears. The progress and then
# the answer take one place.
lead = st.container(key="compare_answer", gap="xsmall", vertical_alignment="center")
chart, notes = st.container(), st.container()
with lead:
    comparison, is_running = comparison_so_far(), jobs.is_running("compare")
    if not keys:
        st.info("Choose at least one method under Methods.")
if comparison.results or (keys and is_running):
    with chart:
        comparison = answers.choose_thresholds(comparison)
        show_rates(comparison)
if comparison.failures:
    reasons = map(text.literal, comparison.failures.values())
    notes.warning("  \n".join(reasons), icon=":material/block:")
if comparison.results:
    if comparison.is_finished or not is_running:
        with lead:
            text.answer(text.literal(verdict.headline(comparison)))
    python_script.note(is_fair=comparison.is_fair)
    with notes:
        show_basis(comparison)
    questions: dict[str, Callable[[Comparison], None]] = {
        verdict.CLASS_QUESTION: answers.show_finding
    }
    if not dataset.all_classes:
        questions = {
            verdict.FINDING_QUESTION: answers.show_finding,
            verdict.RISK_QUESTION: answers.show_risk,
        }
    questions["What is each method, and how do I use it?"] = answers.show_rows
    questions["What are all the figures?"] = details.show_details
    for question, show in questions.items():
        if place := section(question):
            with place:
                show(comparison)
