"""A simulated clinic with every kind of input, whose names hold markup."""

import numpy as np
import pandas as pd
from scipy.special import expit

MARKUP = "</script><img src=x>{{1}}"
WARD = f"ward{MARKUP}"


def clinic(rows, seed):
    rng = np.random.default_rng(seed)
    age, lactate = rng.integers(30, 95, rows), rng.lognormal(0.4, 0.5, rows).round(2)
    ward, is_tested = rng.integers(0, 70, rows), rng.random(rows) < 0.7
    smoker, excess = rng.integers(0, 2, rows), rng.normal(0, 4, rows).round(1)
    log_odds = -7.5 + 0.04 * age + 0.9 * lactate + is_tested + smoker + (ward % 2) + excess**2 / 40
    return pd.DataFrame(
        {
            "age": age.astype(float),
            "lactate": np.where(is_tested, lactate, np.nan),
            "base excess": excess,
            # More than one word of a tree's set of categories holds.
            WARD: [f"{MARKUP} {chr(97 + each // 10)}{each % 10}" for each in ward],
            "sex": rng.choice(["female", "male"], rows),
            "smoker": smoker.astype(float),
            "ill": np.where(rng.random(rows) < expit(log_odds), "yes", "no"),
        }
    )
