"""Simulated cohorts, each with a fault that is known."""

import numpy as np
import pandas as pd
from scipy.special import expit


def cohort(rows=2000, seed=0, *, slope=1.0, shift=0.0, sites=0, site_spread=0.0, hidden=0):
    """`slope` and `shift` bend the true log odds, and each site has a shift of its own.

    The first `hidden` patients are of a small group, and die although they look well.
    """
    rng = np.random.default_rng(seed)
    age, lactate = rng.normal(62, 13, rows).round(), rng.lognormal(0.4, 0.5, rows).round(1)
    group = rng.choice(["A", "B", "C"], rows, p=[0.6, 0.32, 0.08])
    age[:hidden], lactate[:hidden] = rng.integers(30, 45, hidden), 0.9
    frame = pd.DataFrame(
        {"age": age, "lactate": lactate, "sodium": rng.normal(140, 4, rows).round()}
    )
    frame["sex"] = rng.choice(["female", "male"], rows)
    signal = (age - 62) / 14 + 1.8 * (np.log(lactate) - 0.4)
    log_odds = slope * signal + shift - 2.9
    if sites:
        site = rng.choice(sites, rows, p=np.linspace(1, 5, sites) / (3 * sites))
        log_odds += rng.normal(0, site_spread, sites)[site]
        frame["hospital"] = [f"H{each:02}" for each in site]
    died = rng.random(rows) < expit(log_odds)
    if hidden:
        group[died & (group == "C")], group[:hidden], died[:hidden] = "B", "C", True
    frame["news"] = (4 + signal + rng.normal(0, 1.5, rows)).clip(0).round()
    return frame.assign(ethnicity=group, died=np.where(died, "yes", "no"))
