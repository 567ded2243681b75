"""The one table of reproductions, read by the page and by `imbforest reproduce`."""

from imbforest_core.experiments.boosting import BOOSTING
from imbforest_core.experiments.design import Experiment
from imbforest_core.experiments.ete import ETE
from imbforest_core.experiments.importance import IMPORTANCE
from imbforest_core.experiments.multiclass import MULTICLASS
from imbforest_core.experiments.timing import TIMING
from imbforest_core.experiments.two_class import TABLE_3, TABLE_4, TABLE_5

EXPERIMENTS: dict[str, Experiment] = {
    "table3": TABLE_3,
    "table4": TABLE_4,
    "table5": TABLE_5,
    "multiclass": MULTICLASS,
    "importance": IMPORTANCE,
    "boosting": BOOSTING,
    "timing": TIMING,
    "ete": ETE,
}
