"""Forests and thresholds for tables whose outcome is rare.

The names listed here are the public interface; every submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# For editors and type checkers. A test keeps this list the same as `_HOMES`.
if TYPE_CHECKING:
    from imbforest_core.api.comparing import compare_methods as compare_methods
    from imbforest_core.api.evaluation import Evaluation as Evaluation
    from imbforest_core.api.evaluation import Validation as Validation
    from imbforest_core.api.model import Model as Model
    from imbforest_core.api.model import load_model as load_model
    from imbforest_core.api.plots import plot_calibration as plot_calibration
    from imbforest_core.api.plots import plot_comparison as plot_comparison
    from imbforest_core.api.plots import plot_decision_curve as plot_decision_curve
    from imbforest_core.api.plots import plot_taxonomy as plot_taxonomy
    from imbforest_core.api.plots import plot_threshold as plot_threshold
    from imbforest_core.api.reading import read_sample as read_sample
    from imbforest_core.api.reading import read_table as read_table
    from imbforest_core.api.study import Study as Study
    from imbforest_core.api.study import evaluate_method as evaluate_method
    from imbforest_core.api.study import fit_model as fit_model
    from imbforest_core.api.study_data import StudyData as StudyData
    from imbforest_core.errors import ImbForestError as ImbForestError
    from imbforest_core.metrics.decision import decision_curve as decision_curve
    from imbforest_core.metrics.scorer import g_mean_scorer as g_mean_scorer
    from imbforest_core.metrics.thresholds import threshold_curve as threshold_curve
    from imbforest_core.models.blend.classifier import BlendClassifier as BlendClassifier
    from imbforest_core.models.brf import BRFClassifier as BRFClassifier
    from imbforest_core.models.ete import ETEClassifier as ETEClassifier
    from imbforest_core.models.importance import variable_importance as variable_importance
    from imbforest_core.models.ote import OTEClassifier as OTEClassifier
    from imbforest_core.models.rfq import RFQClassifier as RFQClassifier
    from imbforest_core.models.vsel import RFQVselClassifier as RFQVselClassifier
    from imbforest_core.taxonomy.kinds import minority_taxonomy as minority_taxonomy

# Imported on first use: scikit-learn and Numba take seconds, and the launcher needs neither.
_HOMES = {
    "BRFClassifier": "models.brf",
    "BlendClassifier": "models.blend.classifier",
    "ETEClassifier": "models.ete",
    "Evaluation": "api.evaluation",
    "ImbForestError": "errors",
    "Model": "api.model",
    "OTEClassifier": "models.ote",
    "RFQClassifier": "models.rfq",
    "RFQVselClassifier": "models.vsel",
    "Study": "api.study",
    "StudyData": "api.study_data",
    "Validation": "api.evaluation",
    "compare_methods": "api.comparing",
    "decision_curve": "metrics.decision",
    "evaluate_method": "api.study",
    "fit_model": "api.study",
    "g_mean_scorer": "metrics.scorer",
    "load_model": "api.model",
    "minority_taxonomy": "taxonomy.kinds",
    "plot_calibration": "api.plots",
    "plot_comparison": "api.plots",
    "plot_decision_curve": "api.plots",
    "plot_taxonomy": "api.plots",
    "plot_threshold": "api.plots",
    "read_sample": "api.reading",
    "read_table": "api.reading",
    "threshold_curve": "metrics.thresholds",
    "variable_importance": "models.importance",
}
__version__ = "0.3.0"


# Hidden from type checkers, to which it would make every misspelt name look right.
if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
