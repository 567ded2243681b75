"""Files of format 2 keep their scores, and docs/model-format.md is enough to work them out."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from imbforest_core import load_model

SECOND = Path(__file__).parent / "second"
EXPECTED = json.loads((SECOND / "expected.json").read_text())
NEW = pd.read_csv(SECOND.parent / "first" / "new.csv").drop(columns="sepsis")
pytestmark = [
    pytest.mark.parametrize("kind", EXPECTED),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def members(path):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_it_keeps_its_scores_and_explanations(kind):
    model, expected = load_model(SECOND / f"{kind}.imbforest"), EXPECTED[kind]
    wanted = pd.DataFrame(expected["results"], dtype=float).where(NEW.notna().any(axis=1), axis=0)
    if kind == "logistic":  # Its cohort is 25 or older.
        wanted["flagged"] = wanted.flagged.mask(NEW.age < 25)
    pd.testing.assert_frame_equal(model(NEW)[list(wanted)].astype(float), wanted, rtol=1e-12)
    assert model.baseline_risk == pytest.approx(expected["baseline_risk"], rel=1e-12)
    np.testing.assert_allclose(model.explain(NEW[:5]), pd.DataFrame(expected["explained"]), 0, 1e-9)
    assert model(NEW.fillna({"sodium": -99})).equals(model(NEW))


def test_saving_it_again_changes_only_the_version(kind, tmp_path):
    load_model(SECOND / f"{kind}.imbforest").save(tmp_path / "again")
    again, before = members(tmp_path / "again"), members(SECOND / f"{kind}.imbforest")
    document = json.loads(before.pop("model.json")) | {"version": 3}
    document["reading"]["keep_visits"] = True
    assert json.loads(again.pop("model.json")) == document and again == before


def times_odds(share, factor):
    return share * factor / (share * factor + 1 - share)


def by_forest(arrays, factor, row):
    def result(tree, node):
        kind, value = arrays["kind"][node], arrays["value"][node]
        if kind == 0:
            return value
        left, cell = arrays["node_starts"][tree] + arrays["left"][node], row[arrays["column"][node]]
        if cell is None and not arrays["saw_blanks"][node]:
            both = [left, left + 1]
            return np.average([result(tree, n) for n in both], weights=arrays["cover"][both])
        if cell is None:
            return result(tree, left + arrays["missing_right"][node])
        if kind == 1:
            return result(tree, left + (cell > value))
        word = arrays["sets"][arrays["set_starts"][tree] + int(value) + cell // 64]
        return result(tree, left + (int(word) >> cell % 64 & 1))

    roots = arrays["node_starts"][:-1]
    return times_odds(np.mean([result(*tree) for tree in enumerate(roots)]), factor)


def by_effects(arrays, total, levels, row):
    unread = {name: iter(array) for name, array in arrays.items()}

    def take(name, count):
        return [next(unread[name]) for _ in range(count)]

    for names, cell in zip(levels, row, strict=True):
        if names is not None:
            total += take("effects", len(names) + 1)[-1 if cell is None else cell]
        elif "knots" in arrays:
            knots = take("knots", next(unread["knot_counts"]))
            *effects, blank = take("effects", len(knots) + 1)
            total += blank if cell is None else np.interp(cell, knots, effects)
        else:
            effect, mean, deviation = (next(unread[x]) for x in ("effects", "means", "deviations"))
            total += 0 if cell is None else effect * (cell - mean) / deviation
    return expit(total)


def by_blend(arrays, about, row):
    def of(member):
        return {name.split("/")[1]: x for name, x in arrays.items() if name.startswith(member)}

    scores = {name: by_forest(of(name), f, row) for name, f in about["odds_factors"].items()}
    scores["trend"] = by_effects(of("trend"), about["trend_intercept"], about["levels"], row)
    even = {name: times_odds(s, 1 / about["prevalence"] - 1) for name, s in scores.items()}
    votes = (weight * logit(0.02 + 0.96 * even[name]) for name, weight in about["weights"].items())
    return expit(about["intercept"] + sum(votes))


def test_the_documented_format_is_enough_to_score_by_hand(kind):
    parts = members(SECOND / f"{kind}.imbforest")
    document = json.loads(parts["model.json"])
    about, types = document["scorer"]["description"], document["scorer"]["arrays"]
    arrays = {name: np.frombuffer(parts[f"{kind}/{name}.bin"], t) for name, t in types.items()}
    score = {
        "forest": lambda row: by_forest(arrays, about["odds_factor"], row),
        "logistic": lambda row: by_effects(arrays, about["intercept"], about["levels"], row),
        "blend": lambda row: by_blend(arrays, about, row),
    }[kind]

    def coded(cell, column, names):
        if names is None:
            return None if pd.isna(cell) else cell
        level = dict(column["merged"]).get(cell, cell)
        return names.index(level) if level in names else None

    columns = document["columns"]["predictors"], about["levels"]
    scores = [score(list(map(coded, row, *columns))) for row in NEW.itertuples(index=False)]
    assert scores == pytest.approx(EXPECTED[kind]["results"]["score"], abs=1e-9)
