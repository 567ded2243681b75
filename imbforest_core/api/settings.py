"""The parts of an Analysis, from the keywords that the public functions share."""

from collections.abc import Mapping
from typing import Any

from imbforest_core.api.arguments import as_number, as_share, as_whole, check_option
from imbforest_core.data.dataset import Dataset
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.checks import is_count, split_rule
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.cells import find_name
from imbforest_core.study.analysis import ExistingScore, usual_majority_ratio
from imbforest_core.text import joined, listed, quoted
from imbforest_core.threshold.rules import RULES, Rule

AUTO = "auto"


def rule_of(arguments: Mapping[str, Any]) -> Rule:
    given = {
        key: kind
        for key, kind in RULES.items()
        if arguments[kind.keyword] is not None and arguments[kind.keyword] is not False
    }
    if len(given) > 1:
        keywords = joined(kind.keyword for kind in given.values())
        raise SettingError(f"{keywords} each set the threshold. Give only one.")
    for key, kind in given.items():
        if kind.value is None:
            return Rule(key)
        read = as_share if kind.value.is_share else as_number
        return Rule(key, read(kind.keyword, arguments[kind.keyword]))
    return Rule()


def settings_of(dataset: Dataset, arguments: Mapping[str, Any]) -> ModelSettings:
    trees, mtry = arguments["n_estimators"], arguments["max_features"]
    leaf, criterion = arguments["min_samples_leaf"], arguments["criterion"]
    check_option("criterion", criterion, ("gini", "hellinger"))
    split_rule(mtry, leaf, criterion, dataset.X.shape[1])
    if mtry is not None and not isinstance(mtry, str):
        mtry = int(mtry) if is_count(mtry) else float(mtry)
    if (ratio := arguments["majority_ratio"]) == AUTO:
        ratio = usual_majority_ratio(dataset)
    elif ratio is not None and (ratio := as_number("majority_ratio", ratio)) <= 0:
        raise SettingError(f"majority_ratio is {ratio:g}. Give a number above 0, or None.")
    return ModelSettings(
        trees=None if trees is None else as_whole("n_estimators", trees, 1),
        max_features=mtry,
        min_samples_leaf=int(leaf),
        criterion=criterion,
        majority_ratio=ratio,
        seed=as_whole("random_state", arguments["random_state"], 0),
    )


def about_subsampling(ratio: float | None, arguments: Mapping[str, Any]) -> str:
    """Empty unless the table's size alone turned it on."""
    if ratio is None or arguments["majority_ratio"] != AUTO:
        return ""
    return (
        f"To save time, each tree draws {ratio:g} other rows per event. "
        "majority_ratio=None draws from them all."
    )


def existing_score_of(dataset: Dataset, arguments: Mapping[str, Any]) -> ExistingScore | None:
    name, cut_off = arguments["existing_score"], arguments["existing_cut_off"]
    if name is None:
        if cut_off is not None or arguments["existing_is_reversed"]:
            raise SettingError("No existing score is named. Give its column as existing_score.")
        return None
    numeric = list(dataset.table.select_dtypes("number"))
    return ExistingScore(
        column_among(numeric, name, "be the existing score"),
        not arguments["existing_is_reversed"],
        None if cut_off is None else as_number("existing_cut_off", cut_off),
    )


def column_among(columns: list[str], name: str, purpose: str) -> str:
    if (found := find_name(str(name), columns)) is None:
        raise DataError(f"{quoted(name)} cannot {purpose}. Choose from {listed(columns, most=30)}.")
    return found
