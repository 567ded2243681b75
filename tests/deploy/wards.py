"""Simulated wards, and a model saved from one of them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.deploy.archive import model_bytes, read_model
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.read import read_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule

SETTINGS = ModelSettings(trees=60, seed=3)


def ward(rows, seed):
    rng = np.random.default_rng(seed)
    age, unit = rng.integers(30, 95, rows), rng.choice(["medical", "surgical"], rows)
    lactate = rng.lognormal(0.4, 0.5, rows).round(2)
    is_ill = rng.random(rows) < expit(-6.5 + 0.04 * age + 0.9 * lactate)
    columns = {"age": age, "lactate": lactate, "unit": unit, "ill": np.where(is_ill, "yes", "no")}
    return pd.DataFrame({"patient": [f"MRN{seed}-{n // 2}" for n in range(rows)], **columns})


def table(frame, **options):
    return read_bytes(frame.to_csv(index=False, **options).encode(), "ward.csv")


TRAINING, NEW = ward(500, 0), ward(400, 1)
DATASET = build_dataset(table(TRAINING), Choices("ill", group="patient"))


def saved(method="rfq", settings=SETTINGS, clinic=None):
    choices = {"method": method, "settings": settings, "prevalence": clinic, "notes": "Agreed."}
    analysis = Analysis.of(DATASET, rule=Rule("sensitivity", 0.6), **choices)
    return read_model(model_bytes(Study(DATASET, analysis).saved_model))
