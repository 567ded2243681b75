"""What happens as q moves, and does the G-mean peak near π̂?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from imbforest_core.figures.sample_curves import sample_curves_figure
from imbforest_core.figures.threshold import threshold_figure
from imbforest_core.formatting import as_set, number
from imbforest_core.metrics.thresholds import Counts, threshold_curve
from imbforest_core.models.method import Method
from imbforest_core.models.methods import METHODS
from imbforest_core.study.study import Study
from imbforest_core.text import counted
from imbforest_core.threshold import sample_curves
from imbforest_core.threshold.q_scale import Landmarks, landmarks, score_bins
from imbforest_core.validation.held_out import HeldOutScores
from imbforest_core.validation.splits import test_set_name
from pages.parts.threshold.board import show_board
from pages.shell import charts, jobs, results, state, text, view
from pages.shell.event_choice import ask_for_event
from pages.shell.sections import section
from pages.shell.staleness import show_stale

VIEWS = ("This table", "All samples")
EXPLANATION = """
- Rows that score q or more are flagged.
- Moving the threshold refits nothing. Lowering it finds more events, at the price of more false
  alarms. Unlike accuracy, the **G-mean** is 0 for a rule that never finds an event.
- A plain forest flags at 0.5, which a rare event seldom reaches. **RFQ** is the same forest
  flagging at **π̂**, the share of events in the training rows. If the scores were true risks, no
  threshold would give a higher sum of sensitivity and specificity (O'Brien and Ishwaran, 2019).
- The **peak** was chosen by looking at these very rows, so new rows will usually do a little worse
  there. π̂ was fixed beforehand, and has no such advantage.
- Under the slider are the scores themselves, each class drawn to its own height. The solid part is
  flagged. The bar at 0 carries its share of the class, and is cut short when it would not fit.
- The scale of q is logarithmic, with 0 set apart. On the slider, the arrow keys move q by a step,
  Page Up and Page Down by 20, and Home and End to 0 and 1.
"""


def verdict(held_out: HeldOutScores, marks: Landmarks, method: Method) -> str:
    at_prevalence, at_peak, at_usual = (
        round(mark.counts.g_mean, 3) for mark in (marks.prevalence, marks.peak, marks.usual)
    )
    if at_peak == 0:
        return "No threshold tells the events from the rest: the G-mean is 0 wherever q is."
    if not held_out.beats_guessing:
        return (
            f"{method.label} is not shown to beat guessing on this table: its AUC is "
            f"**{number(held_out.ranked.auc)}**, where guessing gives 0.5. The G-mean's peak of "
            f"{at_peak:.3f} may be chance."
        )
    if method.rebalances:
        return (
            f"{method.label} learns from balanced classes, so it flags at 0.5 and not at the "
            f"prevalence. There the G-mean is **{at_usual:.3f}**; its peak is {at_peak:.3f}, at "
            f"q&nbsp;=&nbsp;{as_set(marks.peak.q)}."
        )
    distance = (
        "as high as at any other q"
        if at_prevalence == at_peak
        else f"{at_peak - at_prevalence:.3f} below its peak at q&nbsp;=&nbsp;{as_set(marks.peak.q)}"
    )
    return (
        f"Flagging at the prevalence, {as_set(marks.prevalence.q)}, the G-mean is "
        f"**{at_prevalence:.3f}**, {distance}, against **{at_usual:.3f}** at the usual 0.5."
    )


def show_test_set(held_out: HeldOutScores, q: float) -> None:
    if not results.whole_fit(ask=True) or (test := results.get(Study.test_scores)) is None:
        return
    counts = Counts.of(test.per_row, test.scores >= q)
    st.markdown(
        f"On {text.literal(test_set_name(held_out.dataset))}, which plays no part in the curves "
        f"above, this q finds {counts.tp:,} of {counted(counts.tp + counts.fn, 'event')} and "
        f"clears {counts.tn:,} of {counts.tn + counts.fp:,} other rows, for a G-mean of "
        f"**{number(counts.g_mean)}**."
    )
    if held_out.dataset.test and (caution := held_out.dataset.test.caution):
        text.show_warning(caution)


def show_table() -> None:
    # The progress and then the answer take one place, so that the board beneath stays still.
    with st.container(key="threshold_answer", gap="xsmall", vertical_alignment="center"):
        drafts: list[HeldOutScores] = []
        final = results.current_scores(drafts)
        q = state.visit().q if final is None else results.current_threshold()
        if (held_out := final or next(iter(drafts), None)) is None:
            return
        method, marks = METHODS[state.current_analysis().method], landmarks(held_out)
        lacking = [] if final else [f"{held_out.source}, on held-out rows"]
        if q is None:
            # The rule needs the final scores, and the curve need not wait for it.
            q = marks.usual.q if method.rebalances else marks.prevalence.q
            lacking.append("q is not yet worked out")
        if not lacking:
            text.answer(verdict(held_out, marks, method))
            show_stale()
    show_board(held_out, marks, q, f"Provisional: {'; '.join(lacking)}" * bool(lacking))
    if not lacking:
        show_details(held_out, q)


def show_details(held_out: HeldOutScores, q: float) -> None:
    results.show_source(held_out)
    with st.container():
        if held_out.dataset.test is not None:
            show_test_set(held_out, q)
    if place := section("How do I read this?"):
        terms = "Score", "Threshold", "Sensitivity", "Specificity", "G-mean", "AUC"
        place.markdown(text.defined(*terms))
        place.markdown(EXPLANATION)
    if place := section("What can I download?"):
        with place:
            show_downloads(held_out, q)


def show_downloads(held_out: HeldOutScores, q: float) -> None:
    with st.container(horizontal=True, gap="medium"):
        charts.download_chart(
            partial(threshold_figure, held_out.ranked, q),
            lambda: threshold_curve(
                held_out.y, held_out.scores, pos_label=True, sample_weight=held_out.per_row.weights
            ),
            "threshold_curve",
            "Download the curve, or the counts at every q",
        )
        charts.download_table(
            lambda: score_bins(held_out), "score_distributions", "Download the score distributions"
        )
        charts.download_table(
            lambda: held_out.by_row(q), "held_out_scores", "Download each row's score"
        )


def show_all_samples() -> None:
    # Subsampling answers to the size of the visitor's table, not of the samples.
    settings = replace(state.current_settings(), majority_ratio=None)
    curves = jobs.run(
        "sample_curves",
        lambda: list(sample_curves.sample_curves(settings)),
        title="Growing a forest on each sample",
        settings=settings,
        shared=True,
    )
    if curves is None:
        return
    summary = sample_curves.summary_table(curves)
    at_prevalence, at_usual = sample_curves.typical_gaps(summary)
    text.answer(
        f"Over {len(curves)} samples, the G-mean at π̂ is a median **{at_prevalence:.3f}** below "
        f"its peak (at worst {summary.gap.max():.3f}), against **{at_usual:.3f}** at 0.5."
    )
    charts.show_chart(
        sample_curves_figure(curves),
        lambda: sample_curves.curves_table(curves),
        "sample_curves",
        alt="G-mean, sensitivity and specificity against q for each sample",
    )
    figure = st.column_config.NumberColumn
    columns = {
        "sample": st.column_config.Column("Sample"),
        "prevalence": figure("π̂", format="%.4f"),
        "peak_q": figure("q at the peak", format="%.4f"),
        "g_mean_at_prevalence": figure("G-mean at π̂", format="%.3f"),
        "g_mean_at_peak": figure("At the peak", format="%.3f"),
        "g_mean_at_half": figure("At 0.5", format="%.3f"),
    }
    st.dataframe(summary, hide_index=True, column_order=list(columns), column_config=columns)
    st.caption("RFQ, out of bag. Each peak is optimistic: it was chosen on the rows that score it.")
    charts.download_table(summary, "sample_peaks")


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Threshold", anchor=False, width="stretch")
    shown = view.one(
        st.segmented_control, "View", "curves", VIEWS, required=True, label_visibility="collapsed"
    )
if shown == VIEWS[1]:
    show_all_samples()
else:
    ask_for_event()
    show_table()
