"""The G-mean as a scorer for scikit-learn's searches."""

from sklearn.metrics import make_scorer

from imbforest_core.models.g_mean import g_mean

g_mean_scorer = make_scorer(g_mean)
g_mean_scorer.__doc__ = """Score a classifier by √(sensitivity × specificity), as `scoring=`.

    With a rare event, accuracy favours a model that flags nobody, whose G-mean is 0. The labels may
    be text. With more than two classes it is the geometric mean of every class's recall.

    Parameters
    ----------
    estimator : fitted classifier
    X : array-like
    y : array-like

    Returns
    -------
    float
        From 0 to 1. It is NaN, with a warning, if `y` holds one class.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from imbforest_core import g_mean_scorer
    >>> X, y = [[0]] * 100, ["well"] * 98 + ["ill"] * 2
    >>> flags_nobody = DummyClassifier().fit(X, y)
    >>> flags_nobody.score(X, y), g_mean_scorer(flags_nobody, X, y)
    (0.98, 0.0)
    """
