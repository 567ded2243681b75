"""One method, from a table to its threshold: what `imbforest fit` and What-if do."""

from collections.abc import Iterable, Mapping
from typing import Any

from imbforest_core.api import settings
from imbforest_core.api.arguments import as_share, as_texts, as_whole, warn
from imbforest_core.api.evaluation import Evaluation
from imbforest_core.api.model import Model
from imbforest_core.api.settings import AUTO
from imbforest_core.api.study_data import as_study_data
from imbforest_core.errors import SettingError
from imbforest_core.models.methods import (
    DEFAULT_METHOD,
    SAVABLE_METHODS,
    check_methods,
    check_savable_method,
)
from imbforest_core.report import wording
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.running import Study
from imbforest_core.threshold.subgroups import subgroup_columns
from imbforest_core.validation.splits import Protocol


def fit_model(
    X: Any,
    y: Any = None,
    method: str = DEFAULT_METHOD,
    *,
    groups: Any = None,
    pos_label: Any = None,
    random_state: int = 0,
    q: float | None = None,
    risk: float | None = None,
    risk_at_prevalence: bool = False,
    published_threshold: bool = False,
    cost: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
    capacity: float | None = None,
    prevalence: float | None = None,
    n_estimators: int | None = None,
    max_features: float | str | None = None,
    min_samples_leaf: int = 1,
    criterion: str = "gini",
    majority_ratio: float | str | None = AUTO,
    folds: int = Protocol.folds,
    note: str = "",
    subgroups: str | Iterable[str] = (),
    existing_score: str | None = None,
    existing_cut_off: float | None = None,
    existing_is_reversed: bool = False,
) -> Model:
    """Fit a model, turn its scores into risks, and set its threshold by a rule.

    The risks and the threshold come from held-out scores: out of bag where the method allows, and
    otherwise from folds. The model is the one that the app and `imbforest fit` make of the same
    table. Give at most one rule. With none, a method flags at a risk equal to the prevalence,
    unless its published threshold defines it, as with RF, RFQ, BRF, ETE and the blend.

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
        Rules: reach at least this share, such as 0.9.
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
    folds : int, default=5
        Where held-out scores need folds.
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
    arguments = dict(locals())
    try:
        check_savable_method(_one_method(method))
    except SettingError as error:
        keys = ", ".join(map(repr, SAVABLE_METHODS))
        raise SettingError(
            f"{error} `fit_model` takes {keys}; `evaluate_method` takes any."
        ) from None
    evaluation = _evaluate(arguments)
    study = evaluation._study
    return Model(study.model, study.dataset, evaluation)


def evaluate_method(
    X: Any,
    y: Any = None,
    method: str = DEFAULT_METHOD,
    *,
    groups: Any = None,
    pos_label: Any = None,
    random_state: int = 0,
    q: float | None = None,
    risk: float | None = None,
    risk_at_prevalence: bool = False,
    published_threshold: bool = False,
    cost: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
    capacity: float | None = None,
    prevalence: float | None = None,
    n_estimators: int | None = None,
    max_features: float | str | None = None,
    min_samples_leaf: int = 1,
    criterion: str = "gini",
    majority_ratio: float | str | None = AUTO,
    folds: int = Protocol.folds,
    note: str = "",
    subgroups: str | Iterable[str] = (),
    existing_score: str | None = None,
    existing_cut_off: float | None = None,
    existing_is_reversed: bool = False,
) -> Evaluation:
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
    return _evaluate(dict(locals()))


def _one_method(method: Any) -> str:
    return check_methods([str(method).lower()])[0]


def _evaluate(given: Mapping[str, Any]) -> Evaluation:
    method, rule = _one_method(given["method"]), settings.rule_of(given)
    data = as_study_data(given["X"], given["y"], given["groups"], given["pos_label"])
    dataset, prevalence = data._dataset, given["prevalence"]
    analysis = Analysis.of(
        dataset,
        method=method,
        settings=settings.settings_of(dataset, given),
        validation=Protocol(as_whole("folds", given["folds"], 2)),
        rule=rule,
        prevalence=None if prevalence is None else as_share("prevalence", prevalence),
        existing_score=settings.existing_score_of(dataset, given),
        subgroups=tuple(
            settings.column_among(subgroup_columns(dataset), name, "make subgroups")
            for name in as_texts(given["subgroups"])
        ),
        notes=str(given["note"] or ""),
    )
    analysis.validation.check(analysis.settings)
    warn([settings.about_subsampling(analysis.method_settings.majority_ratio, given)])
    study = Study(dataset, analysis)
    warn(wording.cautions(study.scenario))
    return Evaluation(study, data._index)
