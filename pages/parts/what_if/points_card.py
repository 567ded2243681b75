"""A points score's card on What-if, and what its simplicity costs."""

import streamlit as st

from imbforest_core.deploy import card
from imbforest_core.threshold.challenge import Challenger, price_of_simplicity
from imbforest_core.threshold.consequences import Scenario
from pages.shell import results, state, text
from pages.shell.tables import show_table


def show_card(scenario: Scenario, challengers: list[Challenger]) -> None:
    """Once the whole fit is there. Any other method shows nothing."""
    if not state.current_analysis().has_card or (model := results.saved_model()) is None:
        return
    found = card.Card.of(model)
    with st.container(border=True):
        price = price_of_simplicity(scenario, challengers)
        st.markdown(f"**{text.literal(found.rule)}** {text.literal(price)}")
        items, totals = st.columns([2, 3], gap="large")
        with items:
            show_table(found.items.astype(str), "card_items")
        with totals:
            show_table(found.totals, "card_totals")
        st.caption(card.HOW_JUDGED)
