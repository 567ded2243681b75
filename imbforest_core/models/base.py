"""What our estimators share: reading X and y and flagging at a threshold; and growing trees."""

import zlib
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from imbforest_core.blas import one_library_thread
from imbforest_core.data.labels import encode_groups, event_place
from imbforest_core.data.rows import Rows, checked_weights
from imbforest_core.errors import DataError
from imbforest_core.models import checks
from imbforest_core.models.columns import Columns, as_table
from imbforest_core.models.g_mean import g_mean
from imbforest_core.progress import Receiver, stage
from imbforest_core.threads import thread_count
from imbforest_core.trees.coding import code_table
from imbforest_core.trees.compiling import Array, kernel_ready
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.sampling import Sampling
from imbforest_core.trees.training import GrownForest, grow_forest, in_leaf_order

CODING_SHARE = 0.03
"""Of a fit's progress bar."""


class Training(NamedTuple):
    values: Array
    """(columns, rows), as `Columns.encode` gives them."""
    is_event: Array
    groups: Array | None
    random: np.random.RandomState
    weights: Array | None = None
    """Above 0, if there are any."""

    @property
    def rows(self) -> Rows:
        return Rows(self.is_event, self.groups, weights=self.weights)

    @property
    def chances(self) -> Array | None:
        return None if self.weights is None else self.rows.chances

    def take(self, inside: Array) -> "Training":
        rows = self.rows.apart(inside)
        return Training(self.values[:, inside], rows.y, rows.groups, self.random, rows.weights)

    def digest(self) -> int:
        """A quick checksum, to tell whether later data are these."""
        return zlib.crc32(self.is_event.tobytes(), zlib.crc32(self.values.data))


class EventClassifier(ClassifierMixin, BaseEstimator):
    """A subclass says how it learns from encoded columns, how it scores, and where it flags."""

    pos_label: Any
    threshold_: float
    prevalence_: float | Array
    sample_weight_: Array | None = None

    @one_library_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learn from X, an array or a DataFrame with text and missing values.

        `groups` names the rows that belong together, such as one patient's. Whatever is judged on
        left-out rows in RFQ, BRF, RFQvsel and the blend then leaves out whole groups.

        `sample_weight` is how many patients each row stands for. The prevalence goes by it, and a
        tree draws rows in proportion to it. A row of weight 0 plays no part.
        """
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        self._check_settings()
        with checks.as_data_errors():
            random = check_random_state(getattr(self, "random_state", None))
            table = as_table(X)
            validate_data(self, table, skip_check_array=True)
            self.classes_, places = checks.encode_labels(y, len(table))
        groups = encode_groups(groups, len(table))
        weights = self.sample_weight_ = checked_weights(sample_weight, len(table))
        if weights is None or weights.all():
            self._fit_rows(table, Rows(places, groups, weights=weights), random)
            return self
        unequal = None if np.all(weights[weights > 0] == 1) else weights
        kept = Rows(self.classes_[places], groups, weights=unequal).apart(weights > 0)
        self.classes_, places = checks.encode_labels(kept.y, len(kept))
        self._fit_rows(table[weights > 0], replace(kept, y=places), random)
        for name in vars(self).keys() & {"oob_scores_", "oob_decision_function_"}:
            scores = np.full((len(weights), *getattr(self, name).shape[1:]), np.nan)
            scores[weights > 0] = getattr(self, name)
            setattr(self, name, scores)
        return self

    def _fit_rows(self, table: Any, rows: Rows, random: np.random.RandomState) -> None:
        """Each row's `y` is the place of its class in `classes_`."""
        self.columns_ = Columns.learn(table)
        values = kernel_ready(self.columns_.encode(table))
        if len(self.classes_) > 2:
            self._fit_classes(values, rows, random)
            return
        event = event_place(self.classes_, np.bincount(rows.y, rows.weights), self.pos_label)
        self.pos_label_ = self.classes_[event]
        self.prevalence_ = rows.mean(rows.y == event)
        self._fit_event(Training(values, rows.y == event, rows.groups, random, rows.weights))

    def event_scores(self, X: Any) -> Array:
        """Each row's score for the event, `pos_label_`. A score is not a calibrated risk."""
        values = self._encode(X)
        if len(self.classes_) > 2:
            raise DataError("With more than two classes there is no one event. Use predict_proba.")
        return self._scores(values)

    def predict_proba(self, X: Any) -> Array:
        """Scores with a column for each of `classes_`."""
        return self._by_class(self.event_scores(X))

    def predict(self, X: Any) -> Array:
        """The event where its score is at least `threshold_`, else the other class."""
        flagged = self.event_scores(X) >= self.threshold_
        return self.classes_[(flagged == self._event_is_last).astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The G-mean of `predict`: the geometric mean of the shares of each class that it finds.

        Searches rank by this. By accuracy, they would pick a model that flags nobody.
        """
        return g_mean(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_") or hasattr(self, "pairs_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.multi_class = False
        return tags

    def _check_settings(self) -> None:
        pass

    def _fit_event(self, training: Training) -> None:
        """Set what is learnt and, last of all, `threshold_`."""
        raise NotImplementedError

    def _fit_classes(self, values: Array, rows: Rows, random: np.random.RandomState) -> None:
        raise DataError(
            f"Only binary classification is supported. {type(self).__name__} is a two-class "
            f"method, and the outcome has {len(self.classes_)} classes. "
            "Set one class against the rest, or use RFQ or BRF."
        )

    def _scores(self, values: Array) -> Array:
        raise NotImplementedError

    @property
    def _event_is_last(self) -> bool:
        return bool(self.classes_[1] == self.pos_label_)

    def _by_class(self, scores: Array) -> Array:
        return np.column_stack(
            [1 - scores, scores] if self._event_is_last else [scores, 1 - scores]
        )

    def _encode(self, X: Any) -> Array:
        check_is_fitted(self)
        with checks.as_data_errors():
            table = as_table(X)
            validate_data(self, table, skip_check_array=True, reset=False)
        return self.columns_.encode(table)


class ForestClassifier(EventClassifier):
    """A subclass says how its trees are grown and chosen."""

    n_estimators: int
    max_features: float | int | str | None
    min_samples_leaf: int
    criterion: str
    n_jobs: int | None
    random_state: Any
    forest_: Forest

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the fall in Gini impurity over the rows that the trees drew.

        It comes from the training rows, and favours columns with many values even when they are
        noise. It suits `SelectFromModel` and `RFE`; to report, use `variable_importance`.
        """
        check_is_fitted(self)
        return Forest.join(self._forests()).importances(len(self.columns_.levels))

    def _forests(self) -> list[Forest]:
        return [self.forest_]

    def _check_settings(self) -> None:
        checks.check_tree_count(self.n_estimators)
        checks.split_rule(self.max_features, self.min_samples_leaf, self.criterion, columns=1)
        jobs = self.n_jobs
        holds = jobs is None or (checks.is_number(jobs) and checks.is_count(abs(jobs)))
        checks.require(holds, "n_jobs", jobs, "a number of threads, or -1 for every core")

    def _scores(self, values: Array) -> Array:
        return self.forest_.scores(values, self._threads)

    @property
    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    def _seeds(self, random: np.random.RandomState) -> Array:
        """One for each tree, all fixed before any thread starts."""
        return random.randint(2**64, size=self.n_estimators, dtype=np.uint64)

    def _grow(
        self,
        values: Array,
        is_event: Array,
        sampling: Sampling,
        seeds: Array,
        kept: Array | slice = slice(None),
        synthetic_rows: int = 0,
        on_draft: Receiver | None = None,
    ) -> GrownForest:
        """Grow a tree per seed. `values` holds the `kept` columns, and synthetic rows last."""
        rule = checks.split_rule(
            self.max_features, self.min_samples_leaf, self.criterion, len(values)
        )
        with stage(0, CODING_SHARE):
            table = code_table(
                kernel_ready(values),
                self.columns_.level_counts[kept],
                is_event,
                beside_events=rule.min_leaf == 1,
                threads=self._threads,
                synthetic_rows=synthetic_rows,
            )
        with stage(CODING_SHARE, 1):
            table, sampling = in_leaf_order(table, sampling, rule, seeds, self._threads)
            return grow_forest(table, sampling, rule, seeds, self._threads, on_draft)
