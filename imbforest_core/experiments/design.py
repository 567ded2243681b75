"""What every reproduction is made of: independent trials, repeated and averaged."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from imbforest_core.data.folds import check_fold_settings
from imbforest_core.errors import LimitError
from imbforest_core.models import checks
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.tasks import run_tasks

MAX_REPEATS = 10_000
DATA = "data"
"""Stands for the method where a figure describes the table."""

Figures = dict[tuple[str, str, str], float]
"""Numbers by scenario, method and measure."""
Trial = Callable[[ModelSettings], Figures]
"""One repeat of some scenarios. All its chance comes from the settings' seed, and it pickles."""


@dataclass(frozen=True)
class Setting:
    repeats: int
    trees: int
    mtry: float | int | str = "sqrt"
    """The RFQ paper says d/3, but its tables match √d."""
    seed: int = 0
    full: bool = False
    """Every scenario at the paper's size, where the quick setting cuts some down."""

    def describe(self) -> str:
        """In words.

        >>> Setting(repeats=1, trees=5000).describe()
        '1 repeat, 5,000 trees, mtry = √d, seed 0'
        """
        mtry = describe_mtry(self.mtry)
        repeats = f"{self.repeats:,} repeat{'' if self.repeats == 1 else 's'}"
        return f"{repeats}, {self.trees:,} trees, mtry = {mtry}, seed {self.seed}"


@dataclass(frozen=True)
class Measure:
    label: str
    meaning: str
    scale: float = 100
    """Rates are held as fractions, and shown in percent as in the papers."""
    decimals: int = 1

    @property
    def title(self) -> str:
        return f"{self.label} (%)" if self.scale == 100 else self.label

    def method_label(self, method: str) -> str:
        return self.label if method == DATA else METHODS[method].label


@dataclass(frozen=True, eq=False)
class Experiment:
    title: str
    claim: str
    """What the paper says."""
    design: str
    """What is run, and which rows the figures are measured on."""
    measures: Mapping[str, Measure]
    """The first is the headline."""
    quick: Setting
    full: Setting
    trials: Callable[[bool], list[Trial]]
    """The trials of one repeat, given `Setting.full`."""
    findings: Callable[["Reproduction"], list[str]]
    """Sentences computed from the result, the answer first."""
    published: Figures = field(default_factory=dict)
    on_one_machine: bool = False
    """Its figures describe the machine, so its trials must not be spread over a cluster."""

    def setting(self, full: bool, repeats: int | None, trees: int | None) -> Setting:
        """The quick or the full setting, with whatever is not None put in its place."""
        base = self.full if full else self.quick
        return replace(
            base,
            repeats=base.repeats if repeats is None else repeats,
            trees=base.trees if trees is None else trees,
        )


@dataclass(frozen=True, eq=False)
class Reproduction:
    experiment: Experiment
    setting: Setting
    table: pd.DataFrame
    """scenario, method, measure, value, standard_error, repeats, paper. NaN where there is none."""

    @property
    def findings(self) -> list[str]:
        return self.experiment.findings(self)

    def grid(self, measure: str, column: str = "value") -> pd.DataFrame:
        """One column of `table` for one measure, as scenarios by methods, in their own order."""
        rows = self.table[self.table["measure"] == measure]
        grid = rows.pivot(index="scenario", columns="method", values=column)
        return grid.loc[rows["scenario"].unique(), rows["method"].unique()]

    def cells(self, measure: str) -> pd.DataFrame:
        """`grid` as text, "ours ± standard error (the paper's)", under the methods' labels."""
        shown = self.experiment.measures[measure]
        value, error, paper = (
            self.grid(measure, column) * shown.scale
            for column in ("value", "standard_error", "paper")
        )
        write = np.frompyfunc(partial(_cell, f".{shown.decimals}f"), 3, 1)
        labels = [shown.method_label(method) for method in value]
        return pd.DataFrame(write(value.values, error.values, paper.values), value.index, labels)

    def legend(self, measure: str) -> str:
        """How to read `cells`."""
        several = self.setting.repeats > 1
        ours = "the mean ± its standard error over the repeats" if several else "one run"
        printed_too = self.grid(measure, "paper").notna().any(axis=None)
        paper = ", then the paper's figure in brackets" if printed_too else ""
        return f"Each cell is {ours}{paper}."


def describe_mtry(mtry: float | int | str | None) -> str:
    """In the papers' symbols.

    >>> [describe_mtry(mtry) for mtry in ("sqrt", 1 / 3, 0.5, 1.0, 1)]
    ['√d', 'd/3', '0.5·d', 'd', '1']
    """
    if isinstance(mtry, float):
        return {1 / 3: "d/3", 1.0: "d"}.get(mtry, f"{mtry:g}·d")
    return "√d" if mtry == "sqrt" else str(mtry)


def reproduce(experiment: Experiment, setting: Setting) -> Reproduction:
    """Run every trial of every repeat. More repeats add to the same first ones."""
    _check(setting)
    trials = experiment.trials(setting.full)
    seeds = np.random.SeedSequence(setting.seed).generate_state(setting.repeats).tolist()
    tasks = [
        partial(trial, ModelSettings(setting.trees, setting.mtry, seed=seed))
        for seed, trial in product(seeds, trials)
    ]
    table = summarise(run_tasks(tasks, "trial"), experiment.published)
    return Reproduction(experiment, setting, table)


def summarise(results: Iterable[Figures], published: Figures) -> pd.DataFrame:
    """Each figure's mean and standard error over the repeats in which it is defined."""
    keys = ["scenario", "method", "measure"]
    rows = [(*key, float(value)) for figures in results for key, value in figures.items()]
    values = pd.DataFrame(rows, columns=[*keys, "value"]).groupby(keys, sort=False)["value"]
    table = values.agg(value="mean", standard_error="sem", repeats="count")
    return table.assign(paper=[published.get(key, np.nan) for key in table.index]).reset_index()


def printed(
    rows: Mapping[str, Sequence[float]], methods: Sequence[str], measures: Sequence[str]
) -> Figures:
    """A paper's table, whose rows hold each method's measures in turn, in percent.

    >>> printed({"a": (80, 60)}, ["rfq", "brf"], ["tpr"])
    {('a', 'rfq', 'tpr'): 0.8, ('a', 'brf', 'tpr'): 0.6}
    """
    return {
        (scenario, method, measure): round(value / 100, 4)
        for scenario, values in rows.items()
        for (method, measure), value in zip(product(methods, measures), values, strict=True)
    }


def _check(setting: Setting) -> None:
    check_fold_settings(2, setting.repeats, setting.seed)
    checks.check_tree_count(setting.trees)
    checks.split_rule(setting.mtry, 1, "gini", columns=1)
    if setting.repeats > MAX_REPEATS:
        raise LimitError(
            f"{setting.repeats:,} repeats were asked for; the limit is {MAX_REPEATS:,}. Use fewer."
        )


def _cell(spec: str, value: float, error: float, paper: float) -> str:
    if np.isnan(value):
        return "undefined"
    spread = "" if np.isnan(error) else f" ± {error:{spec}}"
    return f"{value:{spec}}{spread}" + ("" if np.isnan(paper) else f" ({paper:{spec}})")
