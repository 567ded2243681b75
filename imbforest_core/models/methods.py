"""The one table of methods, read by the pages and the commands."""

from collections.abc import Iterable
from functools import partial
from operator import attrgetter

from imbforest_core.errors import SettingError
from imbforest_core.models import building
from imbforest_core.models.method import TREE_SETTINGS, Method
from imbforest_core.models.remarks import blend_remark, logistic_remark
from imbforest_core.text import joined, quoted

RIVAL_TREES = 1000
FAMILIES = {
    "Quantile forests": "Learn from the rows as they are, and flag at the prevalence.",
    "Resampling": "Balance the classes first, by adding events or dropping other rows.",
    "Boosting": "Add many small models, each mending the errors of those before.",
    "Classical": "The textbook models, as they come or adapted to a rare event.",
}


_RFQ_PAPER = "O'Brien and Ishwaran, Pattern Recognition, 2019"
_ETE_PAPER = "Safi and Gul, Mathematics, 2024"
_SUBSAMPLING = TREE_SETTINGS | {"majority_ratio"}
_ROUNDS = frozenset({"trees"})
_RESTARTS = "A round no better than chance has no vote, and resets the weights."
_UNTUNED_FOREST = "Its node size is not tuned, as it is in the ETE paper."
_FOREST = (
    "It is a random forest, whose score is the share of events in a patient's leaf, averaged over "
    "the trees. The imbalance is left to the threshold."
)
_ETE = (
    "It balances the classes with synthetic events, each the mean of a resample of the real ones, "
    "grows a forest, and keeps the 20% of trees that err least on the rows they left out."
)
_BLEND = (
    "It combines a random forest, a forest with Hellinger splits on under-sampled non-events, and "
    "a ridge logistic regression on splines, with weights fitted to their held-out scores."
)

METHODS: dict[str, Method] = {
    "rfq": Method(
        "RFQ",
        "Quantile forests",
        "A random forest that flags at the training prevalence π̂.",
        building.rfq,
        description=_FOREST,
        citation=_RFQ_PAPER,
        threshold=None,
        settings=_SUBSAMPLING,
        out_of_bag=True,
        savable=True,
        importance="Fall in G-mean when shuffled",
        starts_as_published=True,
    ),
    "brf": Method(
        "BRF",
        "Resampling",
        "Each tree draws as many non-events as events; flags at 0.5.",
        partial(building.forest, "BRFClassifier"),
        description="It is a random forest in which each tree draws as many non-events as events.",
        departure="Each tree draws exactly N₁ rows of each class, not N₁ on average.",
        rebalances=True,
        effort=0.3,
        citation="Chen, Liaw and Breiman, Berkeley technical report 666, 2004",
        out_of_bag=True,
        savable=True,
        importance="Fall in a single tree's G-mean when shuffled",
        starts_as_published=True,
    ),
    "ete": Method(
        "ETE (OOB)",
        "Resampling",
        "Adds synthetic events, keeps the best 20% of trees by out-of-bag error; flags at 0.5.",
        partial(building.forest, "ETEClassifier", selection="oob"),
        description=_ETE,
        departure="Synthetic events are made from training rows only, and never scored.",
        multiclass=False,
        max_cells=2_000_000,
        effort=2,
        citation=_ETE_PAPER,
        savable=True,
        ranks_trees=True,
        left_out_scores=attrgetter("_left_out_scores"),
        starts_as_published=True,
    ),
    "ete-ss": Method(
        "ETE (SS)",
        "Resampling",
        "ETE with trees grown on 90% of the rows and ranked on the other 10%.",
        partial(building.forest, "ETEClassifier", selection="subsample"),
        description=_ETE,
        departure="Synthetic events are made from training rows only, and never scored.",
        multiclass=False,
        max_cells=2_000_000,
        effort=3,
        citation=_ETE_PAPER,
        savable=True,
        ranks_trees=True,
        left_out_scores=attrgetter("_left_out_scores"),
        starts_as_published=True,
    ),
    "rf": Method(
        "RF",
        "Classical",
        "The same forest as RFQ, flagging at 0.5.",
        partial(building.rfq, q=0.5),
        description=_FOREST,
        fit_of="rfq",
        citation="Breiman, Machine Learning, 2001",
        settings=_SUBSAMPLING,
        out_of_bag=True,
        savable=True,
        importance="Rise in a single tree's error rate when shuffled",
        starts_as_published=True,
    ),
    "rfq-sub": Method(
        "Subsampled RFQ",
        "Quantile forests",
        "RFQ whose trees each draw 10 non-events per event, unless another ratio is set.",
        building.subsampled_rfq,
        description=_FOREST,
        citation=_RFQ_PAPER,
        threshold=None,
        settings=_SUBSAMPLING,
        out_of_bag=True,
        savable=True,
        importance="Fall in G-mean when shuffled",
        starts_as_published=True,
    ),
    "blend": Method(
        "Blend",
        "Quantile forests",
        "RFQ, a Hellinger forest and a smooth trend, weighted on held-out rows; flags at π̂.",
        building.blend,
        description=_BLEND,
        departure="ImbForest's own method, not from the papers.",
        threshold=None,
        settings=frozenset({"trees", "max_features", "majority_ratio"}),
        out_of_bag=True,
        needs_groups=True,
        savable=True,
        remark=blend_remark,
        effort=1.3,
        starts_as_published=True,
    ),
    "rfq-vsel": Method(
        "RFQvsel",
        "Quantile forests",
        "RFQ refitted on the columns whose importance is significant at 5%.",
        partial(building.forest, "RFQVselClassifier"),
        remark=lambda fit: f"It kept {fit.support_.sum():,} of {len(fit.support_):,} columns.",
        max_cells=2_000_000,
        effort=5,
        needs_groups=True,
        citation=_RFQ_PAPER,
        threshold=None,
        savable=True,
        starts_as_published=True,
    ),
    "ote": Method(
        "OTE",
        "Classical",
        "Adds the best trees one by one, while the Brier score on rows set aside improves.",
        partial(building.forest, "OTEClassifier"),
        multiclass=False,
        max_cells=2_000_000,
        citation="Khan et al., Advances in Data Analysis and Classification, 2020",
        savable=True,
    ),
    "smote": Method(
        "SMOTE forest",
        "Resampling",
        "A forest after adding events on the lines between neighbouring events.",
        partial(building.rival, "resampling.smote_forest"),
        departure=f"Categories are voted by the neighbours (SMOTE-NC). {_UNTUNED_FOREST}",
        rebalances=True,
        max_cells=1_000_000,
        effort=3,
        citation="Chawla et al., Journal of Artificial Intelligence Research, 2002",
        starts_as_published=True,
    ),
    "over": Method(
        "Over-sampled forest",
        "Resampling",
        "A forest after repeating events at random until the classes are equal.",
        partial(building.rival, "resampling.over_sampled_forest"),
        departure=_UNTUNED_FOREST,
        rebalances=True,
        max_cells=2_000_000,
        effort=2,
        starts_as_published=True,
    ),
    "under": Method(
        "Under-sampled forest",
        "Resampling",
        "A forest after dropping non-events at random until the classes are equal.",
        partial(building.rival, "resampling.under_sampled_forest"),
        departure=_UNTUNED_FOREST,
        rebalances=True,
        effort=0.3,
        starts_as_published=True,
    ),
    "adasyn": Method(
        "ADASYN forest",
        "Resampling",
        "Like SMOTE, with more synthetic events where non-events crowd in.",
        partial(building.rival, "resampling.adasyn_forest"),
        departure="Not run in the papers. Categories are interpolated as 0/1 columns.",
        rebalances=True,
        max_rows=100_000,
        max_cells=1_000_000,
        effort=3,
        citation="He et al., International Joint Conference on Neural Networks, 2008",
        starts_as_published=True,
    ),
    "oss": Method(
        "One-sided selection",
        "Resampling",
        "A forest after dropping non-events that are redundant or that touch an event.",
        partial(building.rival, "resampling.one_sided_forest"),
        departure="Not run in the papers.",
        max_rows=50_000,
        citation="Kubat and Matwin, International Conference on Machine Learning, 1997",
        starts_as_published=True,
    ),
    "weighted": Method(
        "Class-weighted forest",
        "Resampling",
        "A forest whose trees give the two classes the same total weight, in splits and leaves.",
        partial(building.rival, "resampling.class_weighted_forest"),
        departure="Not run in the papers. scikit-learn's forest, which always splits by Gini.",
        rebalances=True,
        max_cells=500_000,
        effort=10,
        settings=TREE_SETTINGS - {"criterion"},
        starts_as_published=True,
    ),
    "nbbag": Method(
        "Neighbourhood balanced bagging",
        "Resampling",
        "Bagged trees whose samples favour the events that lie among non-events.",
        partial(building.rival, "nbbag.nbbag"),
        departure=(
            "The under-sampling variant, with 50 trees, 7 neighbours and ψ = 0.5. Distance is "
            "Euclidean, not HVDM."
        ),
        rebalances=True,
        max_rows=200_000,
        max_cells=10_000_000,
        effort=0.3,
        citation="Błaszczyński and Stefanowski, Neurocomputing, 2015",
        settings=_ROUNDS,
        starts_as_published=True,
    ),
    "switching": Method(
        "Class switching",
        "Resampling",
        "Trees that each see some non-events relabelled as events, those nearest an event first.",
        partial(building.rival, "switching.switching"),
        departure=(
            "The under-sampling variant, with 50 trees and a tenth of each sample switched. The "
            "chance of a switch falls with the distance from an event; the RFQ paper says it rises."
        ),
        rebalances=True,
        max_rows=200_000,
        max_cells=10_000_000,
        effort=0.3,
        citation="González et al., Pattern Recognition, 2017",
        settings=_ROUNDS,
        starts_as_published=True,
    ),
    "rusboost": Method(
        "RUSBoost",
        "Boosting",
        "AdaBoost of small trees, each on a fresh balanced under-sample.",
        partial(building.rival, "rusboost.rusboost"),
        departure=f"200 rounds of trees of depth 3. {_RESTARTS}",
        rebalances=True,
        max_cells=10_000_000,
        citation="Seiffert et al., IEEE Transactions on Systems, Man, and Cybernetics A, 2010",
        settings=_ROUNDS,
        starts_as_published=True,
    ),
    "smoteboost": Method(
        "SMOTEBoost",
        "Boosting",
        "AdaBoost of small trees, each after adding fresh synthetic events.",
        partial(building.rival, "smoteboost.smoteboost"),
        departure=(
            "30 rounds of trees of depth 4 in place of RIPPER, with up to 5 synthetic rows per "
            f"event, which take their categories from the nearer real one. {_RESTARTS}"
        ),
        max_rows=100_000,
        max_cells=2_000_000,
        citation="Chawla et al., Knowledge Discovery in Databases (PKDD), 2003",
        settings=_ROUNDS,
        starts_as_published=True,
    ),
    "eusboost": Method(
        "EUSBoost",
        "Boosting",
        "AdaBoost of trees, each on an under-sample chosen by an evolutionary search.",
        partial(building.rival, "eusboost.eusboost"),
        departure=(
            "10 rounds. Each search starts from balanced samples and tries about 1,000, not "
            f"10,000, with no restart. {_RESTARTS}"
        ),
        rebalances=True,
        max_rows=20_000,
        max_cells=5_000_000,
        effort=2,
        citation="Galar et al., Pattern Recognition, 2013",
        settings=_ROUNDS,
        starts_as_published=True,
    ),
    "boost": Method(
        "Boosted trees",
        "Boosting",
        "1,000 three-split trees, boosted at a rate of 0.1 with binomial loss.",
        partial(building.rival, "boosting.boosted_trees"),
        departure="scikit-learn's gradient boosting in place of gbm.",
        max_cells=500_000,
        effort=10,
        citation="Friedman, Annals of Statistics, 2001",
        settings=_ROUNDS,
    ),
    "boost-huber": Method(
        "Huber-boosted trees",
        "Boosting",
        "The same boosted trees with Huber loss.",
        partial(building.rival, "boosting.huber_boosted_trees"),
        departure="Huber regression on the 0/1 outcome, clipped to 0–1, in place of gbm's loss.",
        max_cells=500_000,
        effort=20,
        citation="Friedman, Annals of Statistics, 2001",
        settings=_ROUNDS,
    ),
    "boost-spline": Method(
        "Boosted splines",
        "Boosting",
        "1,000 steps of binomial boosting at a rate of 0.1, each a spline of one column.",
        partial(building.rival, "boosting.boosted_splines"),
        departure="Small unpenalised cubic splines in place of mboost's default bases.",
        max_cells=1_000_000,
        settings=_ROUNDS,
    ),
    "knn": Method(
        "k-NN",
        "Classical",
        "A vote of the nearest rows, with k tuned from 3 to 15.",
        partial(building.rival, "classical.nearest_neighbours"),
        departure="Odd k only, tuned by 3 inner folds, on standardised columns.",
        needs_groups=True,
        max_rows=50_000,
        settings=frozenset(),
    ),
    "svm": Method(
        "SVM",
        "Classical",
        "A support vector machine with a Gaussian kernel.",
        partial(building.rival, "classical.support_vector_machine"),
        departure="scikit-learn's kernel width, not kernlab's; flags on Platt's probability.",
        needs_groups=True,
        max_rows=20_000,
        settings=frozenset(),
    ),
    "nbsvm": Method(
        "Near-Bayesian SVM",
        "Classical",
        "An SVM in which the rarer class has dearer errors and a narrower margin.",
        partial(building.rival, "nbsvm.nbsvm"),
        departure=(
            "The cost is 1 and the kernel's width is scikit-learn's; the paper tunes both. Its "
            "score is a logistic curve of the decision value, so that the boundary is at 0.5."
        ),
        rebalances=True,
        max_rows=20_000,
        max_cells=2_000_000,
        effort=2,
        citation="Datta and Das, Neural Networks, 2015",
        settings=frozenset(),
        starts_as_published=True,
    ),
    "shrink": Method(
        "SHRINK",
        "Classical",
        "A weighted vote of one interval for each column, shrunk around the events.",
        partial(building.rival, "shrink.shrink"),
        departure="Each level of a category is a column of its own. Flags from half the vote.",
        rebalances=True,
        max_cells=20_000_000,
        effort=0.1,
        citation="Kubat, Holte and Matwin, European Conference on Machine Learning, 1997",
        settings=frozenset(),
        starts_as_published=True,
    ),
    "tree": Method(
        "Single tree",
        "Classical",
        "One tree, with its depth tuned from 5 to 25.",
        partial(building.rival, "classical.single_tree"),
        departure="Tuned by 3 inner folds on depth alone, and not pruned as rpart's trees are.",
        needs_groups=True,
        max_cells=2_000_000,
        settings=frozenset(),
    ),
    "neural": Method(
        "Neural network",
        "Classical",
        "One hidden layer of 16 units.",
        partial(building.rival, "classical.neural_network"),
        departure="The ETE paper gives no architecture; this one is trained by L-BFGS.",
        max_cells=5_000_000,
        settings=frozenset(),
    ),
    "logistic": Method(
        "Logistic regression",
        "Classical",
        "A straight line for each number and a term for each level.",
        building.logistic,
        description="A number with no spline entered as a line, and a category as indicators.",
        departure="Not run in the papers. Takes a light ridge penalty if the table is too thin.",
        effort=0.1,
        settings=frozenset({"splines"}),
        needs_groups=True,
        savable=True,
        is_plain=True,
        has_odds_ratios=True,
        remark=logistic_remark,
    ),
    "logistic-splines": Method(
        "Logistic regression with splines",
        "Classical",
        "The same, with a curve for each number wherever the events allow.",
        partial(building.logistic, auto_splines=True),
        description=(
            "Numbers entered as restricted cubic splines as far as 10 events for each term "
            "allowed, those most related to the outcome first, and otherwise as straight lines. "
            "That choice was made again in every fit. A category entered as indicators."
        ),
        departure="Not run in the papers. It is the plain model that any other has to beat.",
        effort=0.15,
        settings=frozenset({"splines"}),
        needs_groups=True,
        savable=True,
        is_plain=True,
        has_odds_ratios=True,
        remark=logistic_remark,
    ),
    "ridge": Method(
        "Ridge regression",
        "Classical",
        "Logistic regression whose straight lines are shrunk by a tuned penalty.",
        building.ridge,
        description=(
            "It is a logistic regression with a line for each standardised number and an indicator "
            "for each level. Its ridge penalty was the one with the least held-out log loss, and "
            "was chosen again in every fit."
        ),
        departure="Not run in the papers. It is the plain model for a table with few events.",
        effort=0.15,
        settings=frozenset(),
        needs_groups=True,
        savable=True,
        is_plain=True,
    ),
    "points": Method(
        "Points score",
        "Classical",
        "A few yes-or-no items with round cut-offs, each worth 1 to 5 points.",
        building.points,
        description=(
            "Yes-or-no items with round cut-offs were chosen, and given whole points, so that "
            "their total followed the log odds of a ridge logistic regression on splines. The "
            "outcome was then regressed on the total. All of that was done again in every fit."
        ),
        departure="ImbForest's own method, not from the papers.",
        effort=0.3,
        settings=frozenset({"max_items"}),
        needs_groups=True,
        savable=True,
        is_plain=True,
    ),
}

DEFAULT_METHODS = ("rfq", "brf", "ete", "blend", "logistic", "logistic-splines", "ridge")
"""What is compared when no method is named."""
PRESETS = {
    "RFQ, BRF and ETE": ("rfq", "brf", "ete"),
    "The RFQ paper": (
        *("rfq", "brf", "rf", "rfq-vsel", "boost", "boost-huber", "boost-spline"),
        *("oss", "nbbag", "smote", "smoteboost", "rusboost", "eusboost"),
        *("shrink", "nbsvm", "switching"),
    ),
    "The ETE paper": (
        *("ete", "ete-ss", "rf", "ote", "smote", "over", "under"),
        *("knn", "svm", "tree", "neural"),
    ),
    "For a clinical model": ("blend", "logistic", "logistic-splines", "ridge", "rfq"),
}
DEFAULT_METHOD = "rfq"
BASELINE_METHOD = "logistic-splines"
"""The plain rival that any other has to beat."""
CHALLENGERS = (BASELINE_METHOD, "ridge", "blend")
"""Tried beside the chosen method on What-if, in case one does better, or a plain one as well."""
FULL_METHOD = "blend"
"""What the simplicity of a points score is priced against."""
PAPER_PAIR = ("rfq", "brf")
"""The two whose difference the RFQ paper follows over its tables."""
ETE_METHODS = tuple(key for key, method in METHODS.items() if method.ranks_trees)
SAVABLE_METHODS = tuple(key for key, method in METHODS.items() if method.savable)


def default_methods(all_classes: bool) -> tuple[str, ...]:
    return tuple(key for key in DEFAULT_METHODS if METHODS[key].multiclass or not all_classes)


def check_methods(keys: Iterable[str]) -> tuple[str, ...]:
    """The keys in their order, each once.

    >>> check_methods(["brf", "rfq", "brf"])
    ('brf', 'rfq')
    """
    chosen = tuple(dict.fromkeys(keys))
    unknown = [key for key in chosen if key not in METHODS]
    if unknown or not chosen:
        fault = f"There is no method {quoted(unknown[0])}." if unknown else "No method is chosen."
        raise SettingError(f"{fault} Choose from: {', '.join(METHODS)}.")
    return chosen


def check_savable_method(key: str) -> None:
    if not METHODS[key].savable:
        labels = [METHODS[each].label for each in SAVABLE_METHODS]
        raise SettingError(
            f"{METHODS[key].label} cannot be saved or applied to new patients: a model file holds "
            "only ImbForest's own models, so that opening one runs no code. These can be: "
            f"{joined(labels, most=len(labels))}."
        )


def shared_fits(keys: Iterable[str]) -> dict[str, list[str]]:
    """The models to fit, each with the methods among `keys` that it serves.

    >>> shared_fits(["rf", "brf", "rfq"])
    {'rfq': ['rf', 'rfq'], 'brf': ['brf']}
    """
    fits: dict[str, list[str]] = {}
    for key in keys:
        fits.setdefault(METHODS[key].fit_of or key, []).append(key)
    return fits
