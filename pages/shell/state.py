"""What a visitor's pages share: the data, and the Analysis that holds every choice about them.

A tuned threshold belongs to the model it was tuned on. When that changes, the threshold is marked
stale, and never silently tuned again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.examples.samples import DEFAULT_SAMPLE, SAMPLES, load_sample
from imbforest_core.examples.simulations import SIMULATIONS, load_simulation
from imbforest_core.models.settings import ModelSettings
from imbforest_core.study.analysis import Analysis, usual_majority_ratio
from imbforest_core.study.results import ResultStore
from imbforest_core.threshold.rules import Rule

if TYPE_CHECKING:
    from imbforest_core.study.study import Study
    from pages.shell.sources import Source

SHIPPED = {*SAMPLES, *SIMULATIONS}
OPENED_MODEL = "opened_model"
"""The session's key for a saved model that Predict uses in place of What-if's."""
_NAMING_COLUMNS = ("existing_score", "subgroups")
_ABOUT_THE_TABLE = (*_NAMING_COLUMNS, "pins", "notes", "tried", "with_patient_rows")
_UNFIT = "unfit"


@dataclass(frozen=True)
class Tuning:
    """A rule, the threshold that it led to, and on what."""

    analysis: Analysis
    q: float
    model_key: str


@dataclass
class Visit:
    dataset: Dataset
    sample_key: str | None
    analysis: Analysis
    tuning: Tuning | None = None
    """The last that was worked out. It counts only while its analysis gives the same threshold."""
    stale: Tuning | None = None
    notice: str | None = None
    store: ResultStore | None = None
    source: "Source | None" = None
    """Where `dataset` came from, once the Data page has had a hand in it."""
    view: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What each page shows: see `view.py`."""
    lesson: dict[str, str] = field(default_factory=dict)
    rule_values: dict[str, float] = field(default_factory=dict)
    """The value last typed for each rule."""
    aside: Mapping[object, Mapping[str, Any]] = field(default_factory=dict)
    """Choices that do not fit the present data, under what they were made for."""

    @property
    def study(self) -> "Study":
        # It brings scikit-learn and Numba, which the first page must not wait for.
        from imbforest_core.study.study import Study

        study = Study(self.dataset, self.analysis, self.store)
        self.store = study.store
        return study

    @classmethod
    def of(cls, dataset: Dataset, sample_key: str | None = None, **choices: Any) -> "Visit":
        return cls(dataset, sample_key, Analysis.of(dataset, **choices))

    @property
    def model_key(self) -> str:
        return self.analysis.model_key(self.dataset)

    @property
    def q(self) -> float | None:
        """None while a rule is still to be turned into a threshold."""
        now, known = self.analysis, self.tuning
        if known and known.model_key == self.model_key:
            then = known.analysis
            if (then.rule, then.prevalence) == (now.rule, now.prevalence):
                return known.q
        return now.rule.fixed_q(now.method, self.dataset.prevalence)

    def return_to(self, source: "Source", analysis: Analysis, stale: Tuning | None) -> None:
        """Take earlier choices again. The report still owns up to every method that was tried."""
        assert source.dataset is not None
        if _table(source.dataset) == _table(self.dataset):
            analysis = replace(analysis, tried=self.analysis.tried)
        else:
            self.set_aside()
        self.aside = {**self.aside, _UNFIT: {}}
        self.source, self.dataset, self.sample_key = source, source.dataset, source.sample_key
        self.analysis, self.stale, self.notice = analysis, stale, None

    def set_aside(self) -> None:
        """Keep what was decided about the present table and event, for when they come back."""
        analysis = self.analysis
        decided = {name: getattr(analysis, name) for name in _ABOUT_THE_TABLE}
        about_event = {
            "rule": (self.stale or self).analysis.rule,
            "prevalence": analysis.prevalence,
            "model": self.stale.model_key if self.stale else self.model_key,
        }
        self.aside = {
            **self.aside,
            _table(self.dataset): {**decided, **self.aside.get(_UNFIT, {})},
            _question(self.dataset): about_event,
        }

    def change(self, dataset: Dataset, analysis: Analysis) -> None:
        """Take these, and notice if the threshold was tuned on another model than theirs."""
        before, q, key = self.analysis, self.q, self.model_key
        is_same_data, self.dataset, self.analysis = (
            dataset.key == self.dataset.key,
            dataset,
            analysis,
        )
        if self.model_key == key:
            return
        if self.stale and self.stale.model_key == self.model_key:
            self.analysis, self.stale = replace(analysis, rule=self.stale.analysis.rule), None
        elif self.stale or (q is not None and before.rule.has_value):
            self.stale = self.stale or Tuning(before, q or 0.0, key)
            is_kept = is_same_data and before.rule.has_value
            self.analysis = replace(analysis, rule=Rule("q", self.stale.q) if is_kept else Rule())


@cache
def load_shipped(key: str) -> Dataset:
    return load_sample(key) if key in SAMPLES else load_simulation(key)


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit.of(load_sample(DEFAULT_SAMPLE), DEFAULT_SAMPLE)
    return st.session_state["visit"]


def current_study() -> "Study":
    return visit().study


def current_dataset() -> Dataset:
    return visit().dataset


def current_analysis() -> Analysis:
    return visit().analysis


def current_settings() -> ModelSettings:
    return visit().analysis.settings


def current_sample_key() -> str | None:
    """The sample that the data came from, whatever was changed since. None for an upload."""
    return visit().sample_key


def is_shipped(dataset: Dataset) -> bool:
    """Whether `dataset` is the current sample just as it comes, and so the same for everyone."""
    key = current_sample_key()
    return key in SHIPPED and load_shipped(key).key == dataset.key


def has_shipped_event(dataset: Dataset) -> bool:
    """Whether `dataset` is the current sample with its own outcome and event."""
    if (key := current_sample_key()) not in SHIPPED:
        return False
    shipped = load_shipped(key)
    return (dataset.outcome, dataset.event) == (shipped.outcome, shipped.event)


def set_dataset(dataset: Dataset, sample_key: str | None = None) -> None:
    """Make `dataset` current. What does not fit it is set aside, and what fits again comes back."""
    now = visit()
    old, before, now.sample_key = now.dataset, now.analysis, sample_key
    now.set_aside()
    wanted = before
    if is_another_table := _table(dataset) != _table(old):
        settings = replace(before.settings, majority_ratio=usual_majority_ratio(dataset))
        kept = {name: getattr(before, name) for name in ("method", "validation", "compared")}
        wanted = Analysis.of(dataset, settings=settings, **kept)
    wanted = replace(wanted, **now.aside.get(_table(dataset), {}))
    if is_another_question := _question(dataset) != _question(old):
        wanted = replace(wanted, prevalence=now.aside.get(_question(dataset), {}).get("prevalence"))
    analysis = wanted.on(dataset)
    unfit = [name for name in _NAMING_COLUMNS if getattr(analysis, name) != getattr(wanted, name)]
    now.aside = {**now.aside, _UNFIT: {name: getattr(wanted, name) for name in unfit}}
    if dataset.key != old.key:
        now.notice = None
    if not is_another_table and dataset.choices.events == old.choices.events:
        now.change(dataset, analysis)
        is_lost = bool(is_another_question and before.prevalence and not analysis.prevalence)
    else:
        rule = now.aside.get(_question(dataset), {}).get("rule", Rule())
        is_same_model = now.aside.get(_question(dataset), {}).get("model") == analysis.model_key(
            dataset
        )
        start_over(
            dataset,
            replace(analysis, rule=rule if rule.is_about_patients or is_same_model else Rule()),
        )
        is_lost = before.rule.is_about_patients or any(
            (before.prevalence, before.pins, before.notes)
        )
    if is_lost:
        now.notice = (
            "What you chose on What-if for the last table, event or horizon is set aside. It comes "
            "back when they do."
        )


def _table(dataset: Dataset) -> object:
    return dataset.file_digest, dataset.outcome


def _question(dataset: Dataset) -> object:
    return _table(dataset), dataset.event, dataset.choices.follow_up


def start_over(dataset: Dataset, analysis: Analysis) -> None:
    now = visit()
    now.dataset, now.analysis, now.tuning, now.stale = dataset, analysis, None, None


def edit(**changes: Any) -> None:
    """Change fields of the Analysis, other than its data, method and rule."""
    now = visit()
    unfit = {name: old for name, old in now.aside.get(_UNFIT, {}).items() if name not in changes}
    now.aside = {**now.aside, _UNFIT: unfit}
    now.change(now.dataset, replace(now.analysis, **changes))


def edit_settings(**changes: Any) -> None:
    edit(settings=replace(current_settings(), **changes))


def set_method(method: str) -> None:
    now = visit()
    if method != now.analysis.method:
        rule = (now.stale or now).analysis.rule
        start_over(now.dataset, replace(now.analysis, rule=rule).with_method(method))


def set_rule(rule: Rule) -> None:
    now = visit()
    # The starting threshold, chosen again, is no choice that a link or a script must carry.
    if not rule.is_about_patients and rule == Rule().for_method(now.analysis.method):
        rule = Rule()
    now.analysis, now.stale = replace(now.analysis, rule=rule), None


def set_q(q: float) -> None:
    """Set the threshold by hand, for every page."""
    is_start = q == Rule().fixed_q(current_analysis().method, current_dataset().prevalence)
    set_rule(Rule() if is_start else Rule("q", q + 0.0))


def note_threshold(analysis: Analysis, q: float) -> None:
    """Say what the rule of `analysis` came to, for the pages that have no scores at hand."""
    visit().tuning = Tuning(analysis, q, analysis.model_key(current_dataset()))


def dismiss_notice() -> None:
    visit().notice = None
