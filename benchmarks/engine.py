"""BRF's fit, prediction, importance, growth with the rows, and what subsampling costs."""

import argparse
import tracemalloc
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.model_selection import train_test_split

from benchmarks import peers
from benchmarks.measuring import THREADS, g_mean, print_header, print_row, timed, verdict
from benchmarks.tables import TABLES, Table, card_sized, friedman
from imbforest_core.models.brf import BRFClassifier
from imbforest_core.models.importance import variable_importance
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.trees.routing import LEAF
from imbforest_core.trees.warmup import warm_up

rfq = partial(RFQClassifier, n_jobs=THREADS, random_state=0)
brf = partial(BRFClassifier, n_jobs=THREADS, random_state=0)


def balanced() -> None:
    """Only our time includes out-of-bag scores. The G-means are from a 70/30 split."""
    print_header("Table, 1,000 trees", "ImbForest", "imbalanced-learn", "Lead", "Target 10")
    for make in TABLES:
        table = make()
        theirs = BalancedRandomForestClassifier(
            1000, max_features=table.mtry, n_jobs=THREADS, random_state=0
        )
        train, test = train_test_split(
            np.arange(len(table.y)), test_size=0.3, stratify=table.y, random_state=0
        )
        cells, times = [], []
        for model, X in [(brf(1000), table.X), (theirs, table.as_numbers())]:
            times.append(timed(partial(model.fit, X, table.y))[0])
            scores = model.fit(X.iloc[train], table.y[train]).predict_proba(X.iloc[test])[:, 1]
            cells.append(f"{times[-1]:.3g} ({g_mean(table.y[test], scores, 0.5):.0f})")
        lead = times[1] / times[0]
        print_row([table.title, *cells, f"{lead:.0f}", verdict(lead >= 10)])


def predict() -> None:
    """100,000 rows drawn from each table, through each library's own forest."""
    print_header(
        "Table", "Trees", "ImbForest", "scikit-learn", "YDF", "Twice scikit-learn", "YDF's"
    )
    for make in TABLES:
        table = make()
        rows = np.random.default_rng(0).integers(len(table.y), size=100_000)
        new, numbers = table.X.iloc[rows], table.as_numbers()
        ours, _ = timed(partial(rfq(table.trees).fit(table.X, table.y).predict_proba, new))
        forest = peers.scikit_forest(table).fit(numbers, table.y)
        scikit, _ = timed(partial(forest.predict_proba, numbers.iloc[rows]))
        cells = ["not installed", verdict(scikit >= 2 * ours), "not measured"]
        if find_spec("ydf"):
            ydf, _ = timed(partial(peers.ydf_forest(table).predict, new, num_threads=THREADS))
            cells[0], cells[2] = f"{ydf:.3g}", verdict(ours <= ydf)
        print_row([table.title, f"{table.trees:,}", f"{ours:.3g}", f"{scikit:.3g}", *cells])


def importance() -> None:
    print_header("Table, 1,000 trees", "Method", "Fit", "Importance", "Ratio", "Target 3")
    for table in (friedman(1250, 505, 1000), friedman(10_000, 505, 1000)):
        for name, model in [("RFQ", rfq(table.trees)), ("BRF", brf(table.trees))]:
            fit, _ = timed(partial(model.fit, table.X, table.y))
            rank, _ = timed(partial(variable_importance, model, table.X, table.y))
            figures = f"{fit:.3g}", f"{rank:.3g}", f"{rank / fit:.1f}"
            print_row([table.title, name, *figures, verdict(rank <= 3 * fit)])


def _peak_megabytes(model: RFQClassifier, table: Table) -> float:
    tracemalloc.start()
    model.fit(table.X, table.y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _mean_depth(model: RFQClassifier, table: Table) -> float:
    """How many splits a row passes on its way down a tree."""
    depths = []
    for tree in range(5):
        nodes = model.forest_.take([tree]).nodes
        depth = np.zeros(len(nodes))
        for place in np.flatnonzero(nodes["kind"] != LEAF):
            depth[nodes["left"][place] : nodes["left"][place] + 2] = depth[place] + 1
        nodes["value"] = np.where(nodes["kind"] == LEAF, depth, nodes["value"])
        relabelled = replace(model.forest_.part(tree, tree + 1), nodes=nodes)
        depths.append(relabelled.scores(table.X.to_numpy().T, THREADS).mean())
    return float(np.mean(depths))


def _profile(model: RFQClassifier, table: Table, fit_seconds: float) -> list[str]:
    """The depth, and a core's nanoseconds to take one row down one level of one tree."""
    depth = _mean_depth(model, table)
    score_seconds, _ = timed(partial(model.event_scores, table.X))
    steps = len(table.y) * table.trees * depth / THREADS
    return [f"{depth:.1f}", *(f"{1e9 * s / steps:.1f}" for s in (fit_seconds, score_seconds))]


def scaling() -> None:
    """Memory is the peak that a fit allocates; the kernels allocate nothing themselves."""
    profile = "Depth", "ns a step, growing", "ns a step, scoring"
    print_header("Friedman 1 x 30, 100 trees", "Seconds", "MB", "Time ratio", "MB ratio", *profile)
    for name, ratio in [("RFQ", None), ("subsampled", 10)]:
        before = None
        for rows in (5_000, 50_000, 500_000):
            table, model = friedman(rows, 30, 100), rfq(100, majority_ratio=ratio)
            now = timed(partial(model.fit, table.X, table.y))[0], _peak_megabytes(model, table)
            growth = ["", ""]
            if before:
                ratios = zip(np.divide(now, before), (15, 10), strict=True)
                growth = [f"{times:.1f}, {verdict(times <= most)}" for times, most in ratios]
            measured = f"{now[0]:.3g}", f"{now[1]:.0f}"
            print_row(
                [f"{name}, {rows:,} rows", *measured, *growth, *_profile(model, table, now[0])]
            )
            before = now


def subsampling() -> None:
    print_header("Table, 1,000 trees", "Events", "All rows", "10 per event")
    for table in (friedman(50_000, 30, 1000), card_sized()):
        cells = []
        for ratio in (None, 10):
            model = rfq(table.trees, majority_ratio=ratio)
            seconds, _ = timed(partial(model.fit, table.X, table.y), runs=1)
            cells.append(
                f"{seconds:.3g} ({g_mean(table.y, model.oob_scores_, model.threshold_):.1f})"
            )
        print_row([table.title, f"{table.y.sum():,}", *cells])


def main() -> None:
    parts = {part.__name__: part for part in (balanced, predict, importance, scaling, subsampling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    warm_up()
    for name in parser.parse_args().only:
        print(f"\n{name}: seconds (G-mean)\n")
        parts[name]()


if __name__ == "__main__":
    main()
