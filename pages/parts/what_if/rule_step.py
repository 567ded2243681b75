"""What-if's rule, and the user's existing score."""

from dataclasses import replace
from typing import Any

import streamlit as st

from imbforest_core.report import promises, wording
from imbforest_core.study.analysis import ExistingScore
from imbforest_core.study.study import Study
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import CONFIDENCE, RULES, Rule, RuleValue, percent
from pages.shell import results, state, text
from pages.shell.fields import number_field
from pages.shell.linking import linked, with_default

ANSWERS = {
    "sensitivity": "Few misses",
    "specificity": "Few false alarms",
    "capacity": "Our workload",
    "risk": "A set risk",
}
"""To "What matters most?", by rule. The other rules are under "More"."""
_NEAREST = 0.0001
"""How near a field comes to a limit that its rule may not reach."""
_LARGEST = 1e9


def show_rule(scenario: Scenario) -> None:
    typed = state.visit().rule_values
    rule = scenario.rule

    def pick(key: str | None) -> None:
        if key is None:
            return
        typed[rule.kind] = rule.value
        if (value := RULES[key].value) is None:
            state.set_rule(Rule(key))
        else:
            state.set_rule(Rule(key, typed.get(key, value.first) if value.prompt else scenario.q))

    kind = RULES[rule.kind]
    answer, other = (rule.kind, None) if rule.kind in ANSWERS else (None, rule.kind)
    with st.container(horizontal=True, vertical_alignment="top"):
        st.segmented_control(
            "**What matters most?**",
            list(ANSWERS),
            format_func=ANSWERS.__getitem__,
            default=answer,
            required=True,
            wrap=True,
            **linked("whatif_answer", answer, pick),
        )
        with_default(
            st.selectbox,
            "More",
            [key for key in RULES if key not in ANSWERS],
            format_func=lambda key: RULES[key].label,
            placeholder="Other rules",
            help=kind.hint or text.literal(wording.prevalence_implies(scenario)),
            width=200,
            **linked("whatif_more", other, pick),
        )
        if kind.value and kind.value.prompt:
            _show_value(rule, kind.value)
    if rule.floor:
        _show_price(scenario)


def _show_price(scenario: Scenario) -> None:
    """What being sure costs, and the one click between "at least" and "about"."""
    rule = scenario.rule
    other = replace(rule, confidence=None if rule.is_promise else CONFIDENCE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(promises.price(scenario) or RULES[rule.kind].hint, width="content")
        st.button(
            f"Ask for {other.at_least} {percent(rule.value)}",
            key="whatif_confidence",
            on_click=_set_confidence,
            args=(other.confidence,),
        )


def _set_confidence(confidence: float | None) -> None:
    # Read now, since a value that was typed may have arrived with the click.
    state.set_rule(replace(state.current_analysis().rule, confidence=confidence))


def _show_value(rule: Rule, value: RuleValue) -> None:
    scale, margin = 100 if value.is_share else 1, 0 if value.limits.includes_limits else _NEAREST
    number_field(
        value.prompt.format(at_least=rule.at_least),
        f"whatif_{rule.kind}",
        rule.value * scale,
        lambda typed: state.set_rule(replace(rule, value=round(typed / scale, 12))),
        low=value.limits.low * scale + margin,
        high=min(value.limits.high * scale - margin, _LARGEST),
        required=True,
        width=260,
    )


def show_cautions(scenario: Scenario) -> None:
    for caution in wording.cautions(scenario):
        text.show_warning(str(caution))


def show_own_choice() -> None:
    numeric = list(state.current_dataset().table.select_dtypes("number").columns)
    score = state.current_analysis().existing_score

    def pick(column: str | None) -> None:
        state.edit(existing_score=None if column is None else ExistingScore(column, None))

    with st.popover("Your existing score", key="whatif_own"):
        with_default(
            st.selectbox,
            "A column that holds a score you already use",
            numeric,
            none="None",
            **linked("whatif_own_column", score and score.column, pick),
        )
        if score is None:
            return
        with_default(
            st.radio,
            "The event is more likely when it is",
            [False, True],
            format_func=lambda is_reversed: "Lower" if is_reversed else "Higher",
            horizontal=True,
            **linked(
                "whatif_own_higher",
                score.is_reversed,
                lambda is_reversed: _edit_own(is_reversed=is_reversed),
            ),
        )
        number_field(
            "Its cut-off",
            "whatif_own_cut_off",
            score.cut_off,
            lambda value: _edit_own(cut_off=value),
            placeholder="Follow the same rule",
        )


def _edit_own(**changes: Any) -> None:
    if (score := state.current_analysis().existing_score) is not None:
        state.edit(existing_score=replace(score, **changes))


def own_scenario() -> Scenario | None:
    """The existing score beside the model, once it is named and its direction is given."""
    analysis = state.current_analysis()
    if (score := analysis.existing_score) is None:
        return None
    if score.is_reversed is None:
        st.info("Under “Your existing score”, say whether higher or lower means the event.")
        return None
    return None if results.get(Study.existing) is None else state.current_study().scenarios[1]
