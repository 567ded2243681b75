"""Methods side by side: their estimates, paired differences, and tidy tables of both."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from imbforest_core.compare.results import (
    FiguresAtThreshold,
    MethodFailure,
    MethodResult,
    run_methods,
)
from imbforest_core.data.dataset import Dataset
from imbforest_core.formatting import with_interval
from imbforest_core.metrics.bootstrap import Estimate, supports_a_verdict
from imbforest_core.metrics.intervals import UNDEFINED
from imbforest_core.models.methods import METHODS, check_methods, shared_fits
from imbforest_core.models.settings import ModelSettings
from imbforest_core.taxonomy.kinds import TYPES
from imbforest_core.validation.splits import FoldPlan, classes_by_size, development

RISK_MEASURES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "brier_skill": "Brier skill",
    "net_benefit": "Net benefit",
}
"""These do not depend on a method's threshold."""
FLAG_MEASURES = {
    "g_mean": "G-mean",
    "tpr": "Sensitivity",
    "tnr": "Specificity",
    "precision": "PPV",
    "error_rate": "Error rate",
}
EVENT_MEASURES = RISK_MEASURES | FLAG_MEASURES
CLASS_MEASURES = {
    "g_mean": "G-mean",
    "weighted_g_mean": "Weighted G-mean",
    "error_rate": "Error rate",
}
COUNTS = {
    "tp": "Events found",
    "fn": "Events missed",
    "fp": "False alarms",
    "tn": "Rightly cleared",
}


def rule_name(fair: bool) -> str:
    """Follows "at"."""
    return "fair thresholds" if fair else "the published thresholds"


class Comparison:
    """The results so far of the methods `asked` for, judged at fair or at published thresholds.

    They are those of the development rows, from which a method may be chosen. A test set's stand
    apart, in `on_test`.
    """

    def __init__(
        self,
        dataset: Dataset,
        plan: FoldPlan,
        outcomes: Iterable[MethodResult | MethodFailure],
        *,
        fair: bool = True,
        asked: Sequence[str] = (),
        is_test: bool = False,
    ) -> None:
        self._whole, self.plan, self.is_fair = dataset, plan, fair
        self.dataset = dataset if is_test else development(dataset)
        self.scored = self.dataset.test or self.dataset
        self.results: dict[str, MethodResult] = {}
        self.failures: dict[str, str] = {}
        for outcome in outcomes:
            if isinstance(outcome, MethodResult):
                self.results[outcome.key] = outcome
            else:
                self.failures[outcome.key] = outcome.reason
        self.asked = tuple(asked) or (*self.results, *self.failures)

    def at(self, *, fair: bool) -> "Comparison":
        """The same results at the one kind of threshold or the other. Nothing is refitted."""
        judged = copy(self)
        judged.is_fair = fair
        return judged

    @property
    def on_test(self) -> "Comparison | None":
        """The same methods on the test set, if there is one: for figures, never for a verdict."""
        tested = [result.on_test for result in self.results.values() if result.on_test]
        if not tested:
            return None
        return Comparison(
            self._whole, self.plan, tested, fair=self.is_fair, asked=self.asked, is_test=True
        )

    @property
    def source(self) -> str:
        """Completes "Measured on ..."."""
        return self.plan.source(self.dataset)

    @property
    def rule(self) -> str:
        return rule_name(self.is_fair)

    @property
    def is_finished(self) -> bool:
        return all(key in self.results or key in self.failures for key in self.asked)

    def performance(self, key: str) -> FiguresAtThreshold:
        return self.results[key].fair if self.is_fair else self.results[key].own

    def label(self, key: str) -> str:
        return METHODS[key].label

    def contenders(self, measure: Hashable) -> list[str]:
        """The methods that ran. Those with one model count once, unless thresholds part them."""
        if not self.is_fair and measure not in RISK_MEASURES:
            return list(self.results)
        return [fit if fit in keys else keys[0] for fit, keys in shared_fits(self.results).items()]

    def estimate(self, key: str, measure: Hashable = "g_mean") -> Estimate:
        return Estimate.from_draws(self.performance(key).measures[measure])

    def difference(self, first: str, second: str, measure: Hashable = "g_mean") -> Estimate:
        """`first` minus `second`, taken within each resample."""
        ours, theirs = (self.performance(key).measures[measure] for key in (first, second))
        # Two models that agree on every row may differ on the next. One model cannot.
        is_same = len(shared_fits([first, second])) == 1 and np.array_equal(ours, theirs)
        return Estimate.of_difference(ours, ours if is_same else theirs)

    def is_clear(self, difference: Estimate) -> bool:
        return self.has_enough_events and difference.excludes(0)

    @cached_property
    def has_enough_events(self) -> bool:
        y = self.scored.labels if self.dataset.all_classes else self.scored.y
        return supports_a_verdict(replace(self.scored.per_row, y=np.asarray(y)))

    @cached_property
    def classes(self) -> list[str]:
        return classes_by_size(self.dataset)

    @cached_property
    def measures(self) -> dict[Hashable, str]:
        """Each measure's label, which may quote a class."""
        if not self.dataset.all_classes:
            return dict(EVENT_MEASURES.items())
        classes = list(enumerate(self.classes))
        return dict(
            [
                *CLASS_MEASURES.items(),
                *((("tpr", k), f"Sensitivity for {name}") for k, name in classes),
                *(
                    (("pair", j, k), f"G-mean of {first} and {second}")
                    for (j, first), (k, second) in combinations(classes, 2)
                ),
            ]
        )

    def table(self) -> pd.DataFrame:
        """A row for each method asked for, by key, with NaN and an `error` where it did not run.

        Each measure has its 95% interval beside it, as in `auc_low` and `auc_high`. `g_mean` and
        the rates are at this comparison's thresholds, and the G-mean is also given at each kind.
        A test set's measures follow, as in `test_auc`.
        """
        several = self.dataset.all_classes
        names = CLASS_MEASURES if several else EVENT_MEASURES
        shown = {name: (self, name) for name in names}
        shown["fair_g_mean"] = self.at(fair=True), "g_mean"
        shown["published_g_mean"] = self.at(fair=False), "g_mean"
        if test := self.on_test:
            shown |= {f"test_{name}": (test, name) for name in names}
        rows = []
        for key in self.asked:
            has_run = key in self.results
            row: dict[str, object] = {"label": METHODS[key].label}
            for name, (judged, measure) in shown.items():
                found = judged.estimate(key, measure) if has_run else UNDEFINED
                row |= found.as_columns(name)
            if not several:
                row["threshold"] = self.performance(key).threshold if has_run else np.nan
            rows.append(row | {"error": self.failures.get(key)})
        return pd.DataFrame(rows, pd.Index(self.asked, name="method"))

    def measure_table(self, measures: Sequence[Hashable] | None = None) -> pd.DataFrame:
        kind = "fair" if self.is_fair else "published"
        return pd.DataFrame(
            {"key": key, "method": self.label(key), "measure": self.measures[measure]}
            | asdict(self.estimate(key, measure))
            | {"thresholds": kind, "threshold": self.performance(key).threshold}
            for measure in measures or self.measures
            for key in self.results
        )

    def difference_table(self, reference: str, measure: Hashable = "g_mean") -> pd.DataFrame:
        """Each other method minus `reference`."""
        found = {key: self.difference(key, reference, measure) for key in self.results}
        return pd.DataFrame(
            {"key": key, "method": self.label(key), "minus": self.label(reference)}
            | {"measure": self.measures[measure], **asdict(gap), "clear": self.is_clear(gap)}
            for key, gap in found.items()
            if key != reference
        )

    def count_table(self) -> pd.DataFrame:
        """The confusion counts of two classes, as means over the repeats."""
        return pd.DataFrame(
            {"Method": self.label(key)}
            | {label: self.estimate(key, count).value for count, label in COUNTS.items()}
            for key in self.results
        )

    def confusion_table(self, key: str) -> pd.DataFrame:
        """With more classes: a row for each true class, a column for each predicted one."""
        return pd.DataFrame(self.performance(key).confusion, self.classes, self.classes)

    def curve_table(self) -> pd.DataFrame:
        """Rates against the threshold. Methods that share a model share one curve."""
        return self._by_model(lambda result: result.curve)

    def benefit_table(self) -> pd.DataFrame:
        """Each model's decision curve."""
        return self._by_model(lambda result: result.benefit)

    def _by_model(self, part: Callable[[MethodResult], pd.DataFrame | None]) -> pd.DataFrame:
        curves = {
            (keys[0], " and ".join(METHODS[key].label for key in keys)): part(self.results[keys[0]])
            for keys in shared_fits(self.results).values()
        }
        return pd.concat(curves, names=["key", "method", "point"]).droplevel("point").reset_index()

    def point_table(self) -> pd.DataFrame:
        """Where each method stands on its curves, in the columns of `curve_table`."""
        rates = ("tpr", "tnr", "g_mean", "precision")
        return pd.DataFrame(
            {"key": key, "method": self.label(key), "q": self.performance(key).threshold}
            | {rate: self.estimate(key, rate).value for rate in rates}
            for key in self.results
        )

    def type_table(self, types: Sequence[str]) -> pd.DataFrame:
        """How many events of each taxonomy type were found, given each scored event's type."""
        members = {name: np.asarray(types) == name for name in TYPES}
        table = pd.DataFrame(
            {"key": key, "method": self.label(key), "type": name, "events": int(among.sum())}
            | {"found": np.sum(np.asarray(self.performance(key).found)[among])}
            for name, among in members.items()
            for key in self.results
        )
        return table.assign(share=table["found"] / table["events"])


def written(estimate: Estimate, measure: Hashable, *, signed: bool = False) -> str:
    """A measure with its interval. Net benefit is at most the prevalence, so gets a digit more."""
    return with_interval(estimate, signed=signed, decimals=4 if measure == "net_benefit" else 3)


def compare(
    dataset: Dataset,
    keys: Sequence[str],
    settings: ModelSettings,
    plan: FoldPlan,
    *,
    fair: bool = True,
) -> Comparison:
    """Validate the methods to the end, and list them in the order of `keys`."""
    outcomes = {outcome.key: outcome for outcome in run_methods(dataset, keys, settings, plan)}
    asked = check_methods(keys)
    found = (outcomes[key] for key in asked)
    return Comparison(dataset, plan, found, fair=fair, asked=asked)
