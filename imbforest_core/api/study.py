"""A whole study in Python, and the functions that are thin calls to it."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

import pandas as pd

from imbforest_core.api.arguments import AUTO, given_in, warn
from imbforest_core.api.evaluation import Evaluation
from imbforest_core.api.model import Model
from imbforest_core.api.source import index_of, table_from
from imbforest_core.api.study_data import as_study_data, warn_of
from imbforest_core.compare import verdict
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.methods import DEFAULT_METHOD, SAVABLE_METHODS, check_savable_method
from imbforest_core.options import OneOf
from imbforest_core.report import wording
from imbforest_core.study import study
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import read_study_path, study_bytes
from imbforest_core.study.opening import about_subsampling, resume
from imbforest_core.threshold.rules import CONFIDENCE
from imbforest_core.validation.splits import FoldPlan
from imbforest_core.writing.files import check_destination, write_atomically

P = ParamSpec("P")
R = TypeVar("R")
File = str | PathLike[str]
THRESHOLDS = OneOf(("fair", "published"))


@dataclass
class _Arguments:
    """
    Parameters
    ----------
    X : DataFrame, array or StudyData
        The predictors, from pandas or polars. They may hold text and blanks. Identifiers, dates
        and the outcome itself are left out, with a warning. An array's columns are called x0, x1
        and so on. `StudyData` sets roles, a cohort, follow-up, sites or a test set, and takes the
        place of `y`, `groups` and `pos_label` too.
    y : array-like or str
        Each row's class, or the name of the column of X that holds it.
    method : str, default="rfq"
        A method that can be saved, such as "rfq", "brf", "ete", "blend" or "logistic".
    groups : array-like or str, optional
        Rows with the same value, such as one patient's, are never split up.
    pos_label : label, optional
        The event, by default the rarest class; or a cut-off such as ">=7.5".
    random_state : int, default=0
        The same seed gives the same model.
    q : float, optional
        Rule: flag at this score or more.
    risk : float, optional
        Rule: flag at this risk or more.
    risk_at_prevalence : bool, default=False
        Rule: flag at a risk equal to the prevalence.
    published_threshold : bool, default=False
        Rule: flag at the method's published threshold, which is 0.5 for most.
    cost : float, optional
        Rule: one miss is as bad as this many false alarms.
    min_sensitivity, min_specificity, min_ppv, min_npv : float, optional
        Rules: reach at least this share, such as 0.9, in new patients. If that cannot be promised,
        the threshold is set for the most that can, and a UserWarning says so.
    confidence : float or None, default=0.95
        How sure such a rule is to hold. None asks for about that share: the threshold that only
        just reaches it in the rows at hand.
    capacity : float, optional
        Rule: flag at most this share of patients.
    prevalence : float, optional
        Of the clinic that will use the model, if it is not the table's. Risks, predictive values
        and the rules that depend on them move to it.
    n_estimators : int, optional
        Trees, or boosting steps. By default, the method's own number.
    max_features : int, float or "sqrt", optional
        Columns tried at a split: a count or a share. By default, the method's own.
    min_samples_leaf : int, default=1
    criterion : {"gini", "hellinger"}, default="gini"
    majority_ratio : float, None or "auto", default="auto"
        Each tree of RFQ and RF draws only this many other rows per event. "auto" is 10 for a table
        of 50,000 rows or more, as in the app, and otherwise None, which draws from all rows.
    splines : str or list of str, optional
        Numeric predictors to which logistic regression fits a curve. The method
        "logistic-splines" adds others, wherever the events allow.
    max_items : int, default=8
        Of the method "points".
    refits : bool or "auto", default="auto"
        Whether to refit on resamples, for each patient's interval and the report's instability
        plot. "auto" does so up to 1,000,000 cells. It is done when first needed.
    folds : int, default=5
        Where held-out scores need folds.
    repeats, size_limits, methods
        As for `compare_methods`, for `Study.compare` and for the report's comparison.
    compare_with : str or list of str, optional
        The methods that the report compares.
    note : str, optional
        Why this threshold was chosen. It is kept in the model file and the report.
    subgroups : str or list of str, optional
        Columns by which the report breaks its results down.
    existing_score : str, optional
        A column that holds a score already in use, to be judged beside the model.
    existing_cut_off : float, optional
        Where that score flags. By default it follows the model's rule.
    existing_is_reversed : bool, default=False
        Whether a lower value of that score means more risk.
    patient_rows : bool, default=False
        List the missed cases in the report, which then holds patients' data.
    """

    X: Any
    y: Any = None
    method: str = DEFAULT_METHOD
    _: KW_ONLY
    groups: Any = None
    pos_label: Any = None
    random_state: int = 0
    q: float | None = None
    risk: float | None = None
    risk_at_prevalence: bool = False
    published_threshold: bool = False
    cost: float | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    min_ppv: float | None = None
    min_npv: float | None = None
    confidence: float | None = CONFIDENCE
    capacity: float | None = None
    prevalence: float | None = None
    n_estimators: int | None = None
    max_features: float | str | None = None
    min_samples_leaf: int = 1
    criterion: str = "gini"
    majority_ratio: float | str | None = AUTO
    splines: str | Iterable[str] = ()
    max_items: int = 8
    refits: bool | str = "auto"
    folds: int = FoldPlan.folds
    repeats: int = FoldPlan.repeats
    size_limits: bool = True
    methods: str | Iterable[str] | None = None
    compare_with: str | Iterable[str] = ()
    note: str = ""
    subgroups: str | Iterable[str] = ()
    existing_score: str | None = None
    existing_cut_off: float | None = None
    existing_is_reversed: bool = False
    patient_rows: bool = False


def _documented(function: Any, summary: Any, parameters: Iterable[inspect.Parameter]) -> Any:
    """`function` shows the shared arguments, and their description within that of `summary`."""
    shared, own = (inspect.cleandoc(each.__doc__ or "") for each in (_Arguments, summary))
    function.__doc__ = own.replace("{parameters}", shared)
    function.__name__, function.__qualname__ = summary.__name__, summary.__qualname__
    function.__signature__ = inspect.signature(summary).replace(parameters=list(parameters))
    return function


def _as_constructor(
    arguments: Callable[P, _Arguments],
) -> Callable[[Callable[["Study", _Arguments], None]], Callable[Concatenate["Study", P], None]]:
    def decorate(start: Callable[["Study", _Arguments], None]) -> Any:
        def construct(self: "Study", /, *args: P.args, **kwargs: P.kwargs) -> None:
            start(self, arguments(*args, **kwargs))

        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        return _documented(
            construct, start, [own, *inspect.signature(arguments).parameters.values()]
        )

    return decorate


class Study(study.Study):
    """A table with every choice about it, and all that follows from them.

    It takes the arguments of `fit_model`, and is what the app and the commands work with too. Each
    result is worked out when it is first asked for.

    Attributes
    ----------
    model : Model
        The fitted model, with its calibration and its threshold.
    evaluation : Evaluation
        How it does on rows that it did not learn from.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from imbforest_core import read_sample
    >>> table = read_sample("yeast")
    >>> study = Study(table, "site", "logistic", capacity=0.1)
    >>> with TemporaryDirectory() as folder:
    ...     study.save(f"{folder}/yeast.study.json")
    ...     Study.open(f"{folder}/yeast.study.json", table).model.threshold == study.model.threshold
    True
    """

    _index: pd.Index

    @_as_constructor(_Arguments)
    def __init__(self, arguments: _Arguments) -> None:
        """{parameters}"""
        data = as_study_data(arguments.X, arguments.y, arguments.groups, arguments.pos_label)
        given = given_in(arguments)
        analysis = Analysis.of(data._dataset).with_options(data._dataset, given)
        super().__init__(data._dataset, analysis)
        self._index, self._given = data._index, given

    @classmethod
    def open(cls, path: File, table: Any, test: Any = None) -> Self:
        """Open a saved study, with all its choices.

        Parameters
        ----------
        path : str or Path
            A file written by the app, `imbforest fit --save-study` or `Study.save`.
        table : DataFrame, str or Path
            The table that it was made on, or a newer export of it. A study holds no rows.
        test : DataFrame, str or Path, optional
            Its test file, if it had one.

        Returns
        -------
        Study
            If the table has changed, a UserWarning says how.
        """
        saved = read_study_path(Path(path))
        origin = saved.analysis.data
        read = table_from(table, origin.file.reading)
        reading = origin.test.reading if origin.test else None
        found = resume(saved, read, None if test is None else table_from(test, reading, read))
        opened = cls.__new__(cls)
        vars(opened).update(vars(found), _index=index_of(table, read, found.dataset), _given={})
        warn(found.changes)
        warn_of(found.dataset, table)
        return opened

    def but(self, **choices: Any) -> Self:
        other = super().but(**choices)
        for name in ("evaluation", "model"):  # They are this study's, if it has made them.
            vars(other).pop(name, None)
        return other

    def save(self, path: File) -> None:
        """Write every choice to a study file, which the app and `--study` open too."""
        check_destination(Path(path))
        write_atomically(Path(path), study_bytes(self.dataset, self.analysis))

    @cached_property
    def evaluation(self) -> Evaluation:
        warn([about_subsampling(self, [self.analysis.method], self._given, "majority_ratio=None")])
        warn(map(str, wording.cautions(self.scenario, self.each_challenger())))
        return Evaluation(self, self._index)

    @cached_property
    def model(self) -> Model:
        try:
            check_savable_method(self.analysis.method)
        except SettingError as error:
            keys = ", ".join(map(repr, SAVABLE_METHODS))
            raise SettingError(
                f"{error} `fit_model` takes {keys}; `evaluate_method` takes any."
            ) from None
        return Model(self.saved_model, self.dataset, self.evaluation)

    def report(self, path: File) -> None:
        """Write the report: for Word if `path` ends in .docx, and as HTML if in .html."""
        self.evaluation.report(path)

    def compare(self, thresholds: Literal["fair", "published"] = "fair") -> pd.DataFrame:
        """The study's `methods` side by side, as `compare_methods` gives them.

        The report then owns up to them, as it does to those that the app's Compare has shown.
        """
        is_fair, keys = THRESHOLDS.read("thresholds", thresholds) == "fair", self.methods_to_compare
        warn([about_subsampling(self, keys, self._given, "majority_ratio=None")])
        comparison = self.comparison_of(keys).at(fair=is_fair)
        if not comparison.results:
            raise DataError(" ".join(comparison.failures.values()))
        warn(comparison.failures.values())
        tried = tuple(dict.fromkeys([*self.analysis.tried, *keys]))
        self.analysis = replace(self.analysis, tried=tried)
        on_risk = [] if self.dataset.all_classes else [verdict.risk_verdict(comparison)]
        table = comparison.table()
        table.attrs["verdict"] = " ".join([*on_risk, verdict.verdict(comparison)])
        table.attrs["measured_on"] = comparison.source
        if test := comparison.on_test:
            table.attrs["test_measured_on"] = test.source
        return table


def _on_a_study(make: Callable[P, Study]) -> Callable[[Callable[[Study], R]], Callable[P, R]]:
    """Turn a function of a Study into one that takes the Study's own arguments."""

    def decorate(take: Callable[[Study], R]) -> Any:
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            return take(make(*args, **kwargs))

        return _documented(call, take, inspect.signature(_Arguments).parameters.values())

    return decorate


@_on_a_study(Study)
def fit_model(study: Study) -> Model:
    """Fit a model, turn its scores into risks, and set its threshold by a rule.

    The risks and the threshold come from held-out scores: out of bag where the method allows, and
    otherwise from folds. The model is the one that the app and `imbforest fit` make of the same
    table. Give at most one rule. With none, a method flags at a risk equal to the prevalence,
    unless its published threshold defines it, as with RF, RFQ, BRF, ETE and the blend.

    {parameters}

    Returns
    -------
    Model
        Call it on new patients. Its `evaluation` says how it did on held-out rows.

    Raises
    ------
    ImbForestError
        For bad input, and for a method that cannot be saved. `evaluate_method` takes any method.

    Examples
    --------
    >>> from imbforest_core import read_sample
    >>> table = read_sample("yeast")
    >>> X, y = table.drop(columns="site"), table["site"]
    >>> model = fit_model(X, y, pos_label="ME2", min_sensitivity=0.8, n_estimators=100)
    >>> model.evaluation.performance["tpr"] >= 0.8
    True
    >>> model.predictors[:3]
    ['McGeoch signal', 'von Heijne signal', 'membrane spanning']
    """
    return study.model


@_on_a_study(Study)
def evaluate_method(study: Study) -> Evaluation:
    """Judge any method and a rule for its threshold on held-out rows, without keeping a model.

    This is what the Threshold, Variables and What-if pages show. Unlike `fit_model`, it also takes
    the methods that cannot be saved.

    Parameters
    ----------
    X, y, method, groups, pos_label, random_state
        These and the other arguments are those of `fit_model`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from imbforest_core import read_sample
    >>> found = evaluate_method(read_sample("yeast"), "site", "logistic", capacity=0.1)
    >>> bool(found.held_out["flagged"].mean() <= 0.1)
    True
    """
    return study.evaluation
