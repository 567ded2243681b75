"""A made-up registry with repeated patients, sites, dates and follow-up."""

import numpy as np
import pandas as pd

from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.reading.read import read_bytes

NOT_PREDICTORS = dict.fromkeys(["patient", "site", "days", "status"], "ignored")


def registry(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    age, lactate = rng.integers(10, 95, rows), rng.lognormal(0.4, 0.5, rows).round(2)
    lifetime = rng.exponential(np.exp(11.3 - 0.035 * age - 0.7 * lactate))
    followed = rng.uniform(200, 3000, rows)
    return pd.DataFrame(
        {
            "patient": [f"MRN{seed}-{row // 2:04}" for row in range(rows)],
            "site": np.repeat(rng.choice(["north", "south", "east"], rows // 2), 2),
            "admitted": (np.datetime64("2018-01-01") + np.arange(rows) // 2 * 3600 // rows).astype(
                str
            ),
            "age": age,
            "lactate": lactate,
            "unit": rng.choice(["medical", "surgical"], rows),
            "days": np.ceil(np.minimum(lifetime, followed)).astype(int),
            "status": np.where(lifetime < followed, "dead", "alive"),
            "died": np.where(lifetime <= 365, "yes", "no"),
        }
    )


def table_of(frame, name="registry.csv"):
    return read_bytes(frame.to_csv(index=False).encode(), name)


def dataset_of(frame, test=None, **choices):
    roles = {name: role for name, role in NOT_PREDICTORS.items() if name not in choices.values()}
    chosen = Choices(
        **{"outcome": "died", "events": ("yes",), "roles": roles, "overruled": ("patients",)}
        | choices
    )
    return build_dataset(
        table_of(frame), chosen, None if test is None else table_of(test, "new.csv")
    )
