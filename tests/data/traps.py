"""A table for each trap, and what is true of it once the trap is stepped round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


def noise(rows=400, seed=0):
    """Nothing in it predicts who died."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    frame.insert(0, "age", random.integers(30, 100, rows))
    return frame.assign(died=random.permutation(np.arange(rows) < rows // 5) * 1)


def repeated(patients=100, each=4):
    frame = noise(patients).loc[np.repeat(np.arange(patients), each)]
    jitter = np.random.default_rng(1).normal(0, 0.05, (len(frame), 4))
    frame[list("abcd")] = (frame[list("abcd")] + jitter).round(3)
    return frame.reset_index(names="patient_id").assign(patient_id=lambda f: f.patient_id + 7001)


def on_last_rows():
    frame = repeated()
    last = ~frame.patient_id.duplicated(keep="last")
    return frame.assign(patient_id=frame.patient_id.astype(str).where(last))


def with_outcomes(events, others, unknown=()):
    frame = noise()
    died = np.where(frame.died, np.resize(events, 400), np.resize(others, 400)).astype(object)
    died[np.flatnonzero(frame.died == 0)[: 4 * len(unknown)]] = unknown * 4
    return frame.assign(died=died)


def followed():
    frame, random = noise(), np.random.default_rng(2)
    days = np.where(frame.died, random.integers(5, 700, 400), random.integers(400, 3000, 400))
    return frame.assign(**{"follow-up days": days})


@dataclass
class Case:
    frame: pd.DataFrame
    overrule: str
    counts: tuple
    """Rows, events, predictors, groups and missing cells."""
    undone: tuple
    is_flattering: bool = False


def _cases():
    base, every = noise(), np.arange(400)
    discharge = np.where(base.died, "expired", np.resize(["home", "rehab", "nursing"], 400))
    ticket = np.random.default_rng(3).integers(1, 9, 400).cumsum()
    plain, wider = (400, 80, 5, None, 0), (400, 80, 6, None, 0)
    return {
        "patients": Case(repeated(), "patients:patient_id", (400, 80, 5, 100, 0), plain, True),
        "few patients": Case(
            repeated(14, 30), "patients:patient_id", (420, 60, 5, 14, 0), (420, 60, 4, None, 0)
        ),
        "last rows": Case(on_last_rows(), "patients:patient_id", (400, 80, 5, 100, 0), plain, True),
        "copies": Case(
            pd.concat([base, base]), "copies", (800, 160, 5, 400, 0), (800, 160, 5, None, 0), True
        ),
        "giveaway": Case(
            base.assign(discharge=discharge), "giveaway:discharge", plain, wider, True
        ),
        "order": Case(
            base.sort_values("died").assign(ticket=ticket), "order:ticket", plain, wider, True
        ),
        "follow-up": Case(followed(), "follow-up:follow-up days", plain, wider, True),
        "unknown": Case(
            with_outcomes(["1"], ["0"], ["unknown", "-99", "9"]),
            "unknown:died",
            (388, 80, 5, None, 0),
            plain,
        ),
        "spellings": Case(
            with_outcomes(["Y", "yes"], ["N", "no"]), "spellings:died", plain, (400, 37, 5, None, 0)
        ),
        "codes": Case(
            base.assign(age=base.age.mask(every % 20 == 0, 999)),
            "codes:age",
            (400, 80, 5, None, 20),
            plain,
        ),
    }


CASES = _cases()


def counts_of(dataset):
    groups = None if dataset.groups is None else dataset.groups.max() + 1
    return dataset.rows, dataset.events, dataset.X.shape[1], groups, dataset.X.isna().sum().sum()
