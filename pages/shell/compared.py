"""The methods that this visitor has tried on Compare, for that page and for the report."""

import streamlit as st

from imbforest_core.compare.comparison import Comparison
from imbforest_core.compare.results import Failure, Result, terms_of
from imbforest_core.models import methods
from imbforest_core.models.methods import METHODS
from pages.shell import address, state

Outcome = Result | Failure

_MEMORY = "compare_outcomes"
address.keep_on_reload(_MEMORY, is_work=False)


def chosen_methods() -> tuple[str, ...]:
    chosen = state.current_analysis().compared
    return default_methods() if chosen is None else chosen


def default_methods() -> tuple[str, ...]:
    return methods.default_methods(state.current_dataset().all_classes)


class Tried:
    """Each method's last outcome. It counts only while what it depends on stays the same.

    Make it on the page. A job may then `add` to it, so that work which ends while the visitor is
    elsewhere is not lost.
    """

    def __init__(self) -> None:
        dataset, analysis = state.current_dataset(), state.current_analysis()
        self._terms = {
            key: terms_of(key, dataset, analysis.settings, analysis.validation) for key in METHODS
        }
        self._memory: dict[str, tuple[str, Outcome]] = st.session_state.setdefault(_MEMORY, {})

    def add(self, outcome: Outcome) -> Outcome:
        self._memory[outcome.key] = self._terms[outcome.key], outcome
        return outcome

    def outcomes(self) -> dict[str, Outcome]:
        kept = self._memory.copy()
        return {key: found for key, (terms, found) in kept.items() if terms == self._terms[key]}


def finished_comparison() -> Comparison | None:
    """Every method tried on the current data and settings, at fair thresholds.

    That includes any taken off the page since. None until all those on the page have finished.
    """
    known, chosen = Tried().outcomes(), chosen_methods()
    if not known or any(key not in known for key in chosen):
        return None
    outcomes = [known[key] for key in dict.fromkeys([*chosen, *known])]
    dataset, protocol = state.current_dataset(), state.current_analysis().validation
    return Comparison(dataset, protocol, outcomes)
