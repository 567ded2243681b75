"""How the files in this folder were made, by commit ff6b6fb.

Run it only with that commit on the path: the files stand for what its users have stored.
"""

import json
import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import imbforest_core as core
from imbforest_core.cli import main

HERE = Path(__file__).parent
TABLE, TEST = HERE / "cohort.csv", HERE / "later.csv"
VISITS = HERE / "visits.csv"
SHARED = "--outcome died --event yes --missing lactate=-99 --trees 25 --ignore days --ignore status"
STUDIES = {
    "plain": "--published-threshold",
    "grouped": "--group family --method brf --min-sensitivity 0.8 --folds 3 --seed 4",
    "sites": "--split-by site --method logistic --risk 0.2 --prevalence 0.05",
    "tested": f"--test {TEST} --method blend --capacity 0.2",
    "held-out": "--hold-out admitted>=2022 --where age>=25 --method ete --cost 9 --mtry 2",
}


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age, lactate = rng.integers(18, 95, rows), rng.lognormal(0.4, 0.5, rows).round(2)
    lifetime = rng.exponential(np.exp(11.2 - 0.035 * age - 0.7 * lactate))
    followed, moved = rng.uniform(400, 3000, rows), rng.exponential(9000, rows) + 370
    ends = np.array([lifetime, moved, followed])
    return pd.DataFrame(
        {
            "family": [f"F{seed}-{n}" for n in rng.permutation(rows) // 2],
            "site": rng.choice(["north", "south", "east"], rows),
            "admitted": (np.datetime64("2018-01-01") + rng.integers(0, 1800, rows)).astype(str),
            "age": age,
            "lactate": np.where(rng.random(rows) < 0.05, -99, lactate),
            "unit": rng.choice(["medical", "Medical", "surgical", "eye"], rows),
            "score": (age / 20 + lactate + rng.normal(size=rows)).round(),
            "days": np.ceil(ends.min(axis=0)).astype(int),
            "status": np.array(["dead", "transplant", "alive"])[ends.argmin(axis=0)],
            "died": np.where(lifetime <= 365, "yes", "no"),
        }
    )


def figures(study):
    scenario, test, sites = study.scenario, study.test, study.sites or {}
    counts = scenario.accuracy.counts
    return {
        "rows": [study.dataset.rows, study.dataset.events],
        "threshold": scenario.q,
        "counts": [counts.tp, counts.fn, counts.fp, counts.tn],
        "auc": study.evidence[0].auc.value,
        "test_auc": test and test.estimates["auc"].value,
        "site_auc": {name: site.estimates["auc"].value for name, site in sites.items()},
    }


def opened(path):
    from imbforest_core.study.resuming import resume
    from imbforest_core.study.running import Study

    from imbforest_core.reading.read import read_path
    from imbforest_core.study.file import read_study_path

    saved = read_study_path(path)
    origin = saved.analysis.data
    table = read_path(TABLE, origin.file.reading)
    found = resume(
        saved, table, origin.test and read_path(TEST, origin.test.reading, table.precedent)
    )
    return Study(found.dataset, found.analysis)


def every_field():
    """With two pins as the app makes them: one of this model, and one of another."""
    from imbforest_core.study.running import Study

    from imbforest_core.data.build import build_dataset
    from imbforest_core.data.choices import Choices, FollowUp
    from imbforest_core.models.settings import ModelSettings
    from imbforest_core.reading.options import MissingCode, ReadOptions
    from imbforest_core.reading.read import read_path
    from imbforest_core.report.tables import summary
    from imbforest_core.study.analysis import Analysis, ExistingScore, Pin
    from imbforest_core.study.file import study_bytes
    from imbforest_core.threshold.rules import Rule
    from imbforest_core.validation.splits import Protocol

    table = read_path(
        TABLE, ReadOptions(None, "utf-8", ",", ".", 1, (MissingCode("-99", "lactate"),))
    )
    choices = Choices(
        "status",
        ("dead",),
        {"died": "ignored", "score": "ignored", "age": "numeric", "unit": "categorical"},
        merge_case=("unit",),
        merged_levels={"unit": {"eye": "eye or surgical", "surgical": "eye or surgical"}},
        follow_up=FollowUp("days", 365),
        where=("age>=20",),
        group="family",
        split_by="site",
    )
    dataset = build_dataset(table, choices, read_path(TEST, like=table.precedent))
    analysis = Analysis.of(
        dataset,
        settings=ModelSettings(20, 0.5, 2, "hellinger", 4.0, 7),
        validation=Protocol(3, 2, False),
        compared=("rfq", "logistic"),
        rule=Rule("specificity", 0.7),
        prevalence=0.08,
        existing_score=ExistingScore("score", True, 5.0),
        subgroups=("unit",),
        notes="A miss delays treatment.",
        with_patient_rows=True,
    )
    earlier = [replace(analysis, rule=Rule("risk", 0.1)), replace(analysis, method="brf")]
    pins = tuple(
        Pin(number, summary(Study(dataset, each).scenario), each.model_key(dataset))
        for number, each in enumerate(earlier, 1)
    )
    (HERE / "every-field.study.json").write_bytes(
        study_bytes(dataset, replace(analysis, pins=pins))
    )


def awkward():
    """A REDCap export with its outcome at two visits, and a horizon that few reach."""
    records = patients(120, 2).assign(record_id=range(120))[["record_id", "age", "score", "died"]]
    later = records.drop(columns="age").assign(score=records.score + 1)
    visits = pd.concat({"day_1_arm_1": records, "day_30_arm_1": later}, names=["redcap_event_name"])
    visits = visits.reset_index(level=0).sort_index(kind="stable")
    visits[["record_id", "redcap_event_name", *records.columns[1:]]].to_csv(VISITS, index=False)
    far = "--outcome status --event dead --time days --horizon 2900 --ignore died --ignore family"
    for name, table, words in (
        (
            "visits",
            VISITS,
            f"--outcome died --event yes --group record_id -o {HERE}/visits.imbforest",
        ),
        ("far", TABLE, far),
    ):
        study = f"--method logistic --save-study {HERE}/{name}.json"
        assert main(["fit", str(table), *words.split(), *study.split()]) == 0
    model = core.load_model(HERE / "visits.imbforest")
    model(core.read_table(VISITS, like=model))[:6].to_csv(HERE / "visits-scored.csv", index=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    training, later = patients(420, 0), patients(120, 1)
    training.to_csv(TABLE, index=False)
    later.to_csv(TEST, index=False)
    expected = {"studies": {}, "models": {}, "pickles": {}}
    for name, options in STUDIES.items():
        # That commit starts at the published threshold, and has no flag for it.
        words = f"{SHARED} {options}".replace("--published-threshold", "").split()
        words += ["--ignore", "family"] * ("family" not in options)
        model, study = HERE / f"{name}.imbforest", HERE / f"{name}.study.json"
        assert main(["fit", str(TABLE), *words, "-o", str(model), "--save-study", str(study)]) == 0
        expected["models"][name] = core.load_model(model)(later[later.age >= 25][:20]).to_dict(
            "list"
        )
    every_field()
    awkward()
    for path in sorted(HERE.glob("*.study.json")):
        expected["studies"][path.name.partition(".")[0]] = figures(opened(path))
    X, X_new = (f[["age", "lactate", "unit"]].replace(-99, np.nan) for f in (training, later[:20]))
    for name in ("RFQ", "BRF", "ETE", "OTE", "RFQVsel", "Blend"):
        estimator = getattr(core, f"{name}Classifier")(12, random_state=0).fit(X, training.died)
        (HERE / f"{name.lower()}.pickle").write_bytes(pickle.dumps(estimator))
        expected["pickles"][name.lower()] = {
            "predict_proba": estimator.predict_proba(X_new).tolist(),
            "predict": estimator.predict(X_new).tolist(),
        }
    (HERE / "expected.json").write_text(json.dumps(expected) + "\n")
