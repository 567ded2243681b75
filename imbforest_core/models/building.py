"""From settings to each method's estimator, whose libraries are imported only then."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import imbforest_core
from imbforest_core.models.settings import MAJORITY_RATIO, ModelSettings


def forest(name: str, settings: ModelSettings, **fixed: Any) -> Any:
    chosen = {"n_estimators": settings.trees, "max_features": settings.max_features}
    return getattr(imbforest_core, name)(
        **{option: value for option, value in chosen.items() if value is not None},
        min_samples_leaf=settings.min_samples_leaf,
        criterion=settings.criterion,
        pos_label=True,
        random_state=settings.seed,
        **fixed,
    )


def rfq(settings: ModelSettings, q: float | None = None) -> Any:
    return forest("RFQClassifier", settings, q=q, majority_ratio=settings.majority_ratio)


def subsampled_rfq(settings: ModelSettings) -> Any:
    return rfq(replace(settings, majority_ratio=settings.majority_ratio or MAJORITY_RATIO))


def blend(settings: ModelSettings) -> Any:
    chosen: dict[str, Any] = {"n_estimators": settings.trees, "max_features": settings.max_features}
    return imbforest_core.BlendClassifier(
        **{option: value for option, value in chosen.items() if value is not None},
        majority_ratio=settings.majority_ratio,
        pos_label=True,
        random_state=settings.seed,
    )


def logistic(settings: ModelSettings, auto_splines: bool = False) -> Any:
    from imbforest_core.models.linear.logistic import LogisticClassifier

    return LogisticClassifier(pos_label=True, splines=settings.splines, auto_splines=auto_splines)


def ridge(settings: ModelSettings) -> Any:
    from imbforest_core.models.linear.ridge import RidgeLogisticClassifier

    return RidgeLogisticClassifier(pos_label=True, random_state=settings.seed)


def points(settings: ModelSettings) -> Any:
    from imbforest_core.models.points.classifier import PointsClassifier

    return PointsClassifier(settings.max_items, pos_label=True, random_state=settings.seed)


def rival(recipe: str, settings: ModelSettings) -> Any:
    """`recipe` is a function in the folder of rivals, as "module.function"."""
    from imbforest_core.models.rivals.rival import Rival

    module, name = recipe.split(".")
    return Rival(getattr(import_module(f"imbforest_core.models.rivals.{module}"), name), settings)
