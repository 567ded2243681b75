"""What the model of all the rows has learnt: the risk along each column, and odds ratios."""

import pandas as pd
import streamlit as st

from imbforest_core.figures.variables import effect_figure
from imbforest_core.formatting import share
from imbforest_core.models.methods import METHODS
from imbforest_core.study.study import Study
from imbforest_core.variables.effects import MOST_LEVELS
from imbforest_core.variables.equation import EQUATION_KEY
from pages.shell import charts, results, state, text, view
from pages.shell.tables import show_table

FIRST_CHARTS, MOST_CHARTS = 4, 8
MOST_TERMS = 100


def show_effects(ranking: pd.DataFrame | None) -> None:
    method = state.current_analysis().method
    if not METHODS[method].savable:
        st.info(
            f"{METHODS[method].label} cannot score a patient from one input alone. Choose a method "
            "that can be saved in the sidebar, such as RFQ, the blend or logistic regression.",
            icon=":material/info:",
        )
        return
    if ranking is None or (scenario := results.current_scenario()) is None:
        return
    fitted = results.whole_fit()
    if fitted is None or (model := results.saved_model()) is None:
        return
    names = view.several(
        st.multiselect,
        "Columns, most important first",
        "effects",
        list(ranking["column"]),
        ranking["column"].head(FIRST_CHARTS),
        max_selections=MOST_CHARTS,
    )
    effects = results.get(state.current_study().effects_of(names))
    if not effects:
        return
    tables = [effect.table(model.recalibration) for effect in effects]
    top = max(max(table["risk"], default=0) for table in tables)
    for place, (effect, table) in enumerate(zip(effects, tables, strict=True)):
        if place % 2 == 0:
            cells = st.columns(2, gap="medium")
        with cells[place % 2]:
            figure = effect_figure(effect, table, method, top)
            charts.show_chart(
                figure, table, f"risk_by_column_{place + 1}", alt="Risk by one column"
            )
    assumed = scenario.clinic_prevalence
    st.caption(
        "Each chart gives the model's risk for a patient of whom only that one input is known"
        f"{f', at an assumed prevalence of {share(assumed)}' if assumed else ''}. It shows what "
        "the model has learnt, not what would happen if the input were changed. The grey bars "
        "count the table's rows: trust a curve least where they are low. Numbers leave out the "
        f"outer 1% at each end, and categories all but the {MOST_LEVELS} commonest. "
        + text.literal(fitted.remark)
    )


def show_odds_ratios() -> None:
    dataset = state.current_dataset()
    is_fitted = results.current_scores() and results.whole_fit()
    if not is_fitted or (found := results.get(Study.odds_ratios)) is None:
        return
    if found.cautions:
        text.show_warning(" ".join(found.cautions))
    table = found.table()
    show_table(table.head(MOST_TERMS), "odds_ratios")
    if len(table) > MOST_TERMS:
        charts.download_table(table, "all_odds_ratios", f"Download all {len(table):,} terms")
    st.caption(text.literal(found.key) + text.leak_caution(dataset))
    with st.expander("The equation"):
        st.code(found.equation, language=None, height=400 if len(table) > 20 else "content")
        st.caption(
            f"{EQUATION_KEY} The risk on other pages is this score after recalibration on held-out "
            "rows, so it can differ a little."
        )
