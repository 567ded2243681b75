"""What-if, below the board: a clinic's prevalence, intervals and subgroups."""

from collections.abc import Sequence

import streamlit as st

from imbforest_core.figures import icons
from imbforest_core.figures.over_time import over_time_figure
from imbforest_core.formatting import digits
from imbforest_core.report import promises, tables, wording
from imbforest_core.report.boards.what_if import stops
from imbforest_core.report.weights import OVER_TIME_KEY, over_time_verdict
from imbforest_core.study.analysis import Pin
from imbforest_core.study.study import Study
from imbforest_core.text import counted
from imbforest_core.threshold.consequences import Scenario, free_names
from imbforest_core.threshold.subgroups import subgroup_columns
from pages.parts.predict.patient_form import open_row
from pages.shell import charts, results, state, text, view
from pages.shell.fields import number_field
from pages.shell.tables import show_table

MOST_PINS = 5
MOST_MISSED_CELLS = 20_000


def show_basis(scenario: Scenario) -> None:
    """What the figures rest on."""
    results.show_source(scenario.calibrated.held_out)
    if state.current_analysis().prevalence is not None:
        st.info(text.literal(wording.assumption(scenario)), icon=":material/info:")


def show_context(scenario: Scenario) -> None:
    """The clinic's prevalence, and pinning."""
    # Pinned here and not in the button's callback, which would miss an edit sent with the click.
    if st.session_state.pop("wants_pin", False):
        _pin(scenario)
    dataset, analysis = state.current_dataset(), state.current_analysis()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number_field(
            "In my clinic the prevalence is (%)",
            "whatif_clinic_percent",
            analysis.prevalence and 100 * analysis.prevalence,
            lambda percent: state.edit(prevalence=percent and round(percent / 100, 14)),
            low=0.0001,
            high=99.9,
            placeholder=f"{digits(100 * scenario.calibrated.prevalence, 2)}, as in the data",
            help="Also for case-control data, whose share of events says nothing about a clinic.",
            width=250,
        )
        st.button(
            "Pin this scenario",
            icon=":material/keep:",
            help=f"Keep up to {MOST_PINS} side by side. Another pushes out the oldest.",
            on_click=lambda: st.session_state.update(wants_pin=True),
        )
    with st.container():
        if analysis.pins:
            columns = analysis.named_pins(dataset) | {"Now": tables.summary(scenario)}
            show_table(tables.side_by_side(columns), "pins")
            st.button("Clear the pins", on_click=lambda: state.edit(pins=()))


def _pin(scenario: Scenario) -> None:
    pins, summary, key = (
        state.current_analysis().pins,
        tables.summary(scenario),
        state.visit().model_key,
    )
    if all((pin.summary, pin.model_key) != (summary, key) for pin in pins):
        number = max((pin.number for pin in pins), default=0) + 1
        state.edit(pins=(*pins, Pin(number, summary, key))[-MOST_PINS:])


def show_over_time() -> None:
    dataset = state.current_dataset()
    if dataset.schema.follow_up is None or results.get(Study.lost_scores) is None:
        return
    if (found := state.current_study().risk_over_time) is not None:
        st.markdown(f"**Over time.** {over_time_verdict(found)}")
        alt = "The cumulative risk of flagged and cleared patients, with the numbers at risk"
        charts.show_chart(over_time_figure(found), found.table, "risk_over_time", alt=alt)
        st.caption(OVER_TIME_KEY)


def show_own(model: Scenario, own: Scenario) -> None:
    with st.container(border=True):
        st.markdown(f"**Your existing score, {text.literal(wording.name_of(own.calibrated))}**")
        picture, words = st.columns(2, gap="medium", vertical_alignment="center")
        picture.image(icons.icon_array(own.outcome), width="stretch")
        words.markdown(text.literal(wording.per_thousand(own.outcome)))
        words.caption(text.literal(" ".join(wording.own_score_notes(model, own))))
        for caution in wording.cautions(own):
            text.show_warning(str(caution))


def show_details(scenarios: Sequence[Scenario]) -> None:
    names = ["Accuracy", "By subgroup", "Missed cases"]
    accuracy, subgroups, missed = st.tabs(names, key="whatif_details", on_change="rerun")
    if accuracy.open:
        with accuracy:
            show_table(tables.scenarios_accuracy(scenarios), "accuracy")
            if note := promises.luck_note(*scenarios):
                st.caption(note)
            charts.download_table(
                lambda: stops(scenarios[0]), "consequences", "Download for every q"
            )
    if subgroups.open:
        with subgroups:
            _show_subgroups(scenarios)
    if missed.open:
        with missed:
            for scenario in scenarios:
                _show_missed(scenario)


def _show_subgroups(scenarios: Sequence[Scenario]) -> None:
    dataset = scenarios[0].calibrated.held_out.dataset
    columns = subgroup_columns(dataset)
    categories = dataset.X.select_dtypes("category").columns.intersection(columns)
    first = next(iter(categories), columns[0])
    column = view.one(st.selectbox, "Subgroups of", "subgroups-of", columns, first=first, width=320)
    subgroups = results.get(state.current_study().subgroups_of(column))
    if subgroups is None:
        return
    for scenario in scenarios:
        if len(scenarios) > 1:
            st.markdown(f"**{text.literal(wording.name_of(scenario.calibrated))}**")
        rates, per_thousand = tables.subgroup_tables(scenario, subgroups)
        show_table(rates, f"subgroups_{scenario.calibrated.key}")
        with st.expander("Per 1,000 patients of each subgroup", type="compact"):
            show_table(per_thousand, f"subgroups_per_1000_{scenario.calibrated.key}")
    st.caption(
        "Brackets hold 95% intervals. With few events they are wide, and subgroups will differ "
        "by chance alone."
    )


def _show_missed(scenario: Scenario) -> None:
    counts, name = scenario.accuracy.counts, text.literal(wording.name_of(scenario.calibrated))
    if not counts.fn:
        st.markdown(f"{name} misses no event at this threshold.")
        return
    most = max(1, MOST_MISSED_CELLS // scenario.calibrated.held_out.dataset.table.shape[1])
    cases = scenario.missed_cases(most)
    part = f" The first {most:,} are shown; the download has them all." if counts.fn > most else ""
    st.markdown(
        f"{name} misses **{counts.fn:,}** of {counted(counts.tp + counts.fn, 'event')}, listed "
        f"from the nearest miss. Rows are numbered as in the file's data.{part}"
    )
    risk = {cases.columns[2]: st.column_config.NumberColumn(format="percent")}
    key, [link] = f"open_missed_{scenario.calibrated.key}", free_names(["open"], list(cases))
    button = st.column_config.ButtonColumn("", key=key, pinned=True, type="tertiary")
    st.dataframe(
        cases.assign(**{link: "Open on Predict"})[[link, *cases]],
        hide_index=True,
        height=min(300, 38 + 35 * len(cases)),
        column_config={link: button, **risk},
    )
    if click := st.session_state.get(key):
        open_row(int(cases.iloc[click.row, 0]))
    charts.download_table(scenario.missed_cases, f"missed_cases_{scenario.calibrated.key}")
