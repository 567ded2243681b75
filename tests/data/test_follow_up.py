"""An outcome at a horizon, against its definition and against lifelines."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.matching import match_table
from imbforest_core.data.revising import with_follow_up
from imbforest_core.data.stored_schema import StoredSchema
from imbforest_core.errors import ImbForestError
from imbforest_core.stored import damaged_model


def registry(seed=0, rows=400, whole_days=True):
    random = np.random.default_rng(seed)
    age = random.normal(65, 10, rows).round(1)
    ends = random.exponential([[900], [2500], [1200]], (3, rows))
    ends[0] *= np.exp((65 - age) / 20)
    days = ends.min(axis=0)
    return pd.DataFrame(
        {
            "age": age,
            "days": (days / 73).round() * 73 if whole_days else days,
            "y": np.array(["died", "transplant", "alive"])[ends.argmin(axis=0)],
        }
    )


YEAR = {"event": "died", "follow_up": FollowUp("days", 365, censored=("*",))}


@pytest.mark.parametrize("seed", range(3))
def test_the_outcome_and_the_kaplan_meier_risk(seed, load):
    from lifelines import KaplanMeierFitter

    frame = registry(seed)
    dataset = load(frame, **YEAR)
    died = (frame.y == "died") & (frame.days <= 365)
    known = died | (frame.days >= 365)
    assert set(frame.y[frame.days == 365]) >= {"died", "alive"}
    assert dataset.y.tolist() == died[known].tolist()
    assert (list(dataset.X), dataset.event) == (["age"], "died within 365 days")
    risk = dataset.horizon_risk
    assert risk.lost == dataset.rows_without_outcome == dataset.flow[-1].excluded == (~known).sum()
    survival = KaplanMeierFitter().fit(frame.days, frame.y == "died").predict(365)
    assert risk.value == pytest.approx(1 - survival, abs=1e-12)
    assert dataset.prevalence == pytest.approx(1 - survival, abs=1e-12)
    assert dataset.prevalence < dataset.events / dataset.rows


def test_a_competing_status_is_no_event_and_the_risk_is_aalen_johansen(load):
    from lifelines import AalenJohansenFitter

    frame = registry(whole_days=False)
    dataset = load(frame, event="died", follow_up=FollowUp("days", 365, ("Transplant",)))
    assert dataset.rows_without_outcome == ((frame.y == "alive") & (frame.days < 365)).sum()
    kinds = frame.y.map({"alive": 0, "died": 1, "transplant": 2})
    fitted = AalenJohansenFitter(calculate_variance=False).fit(frame.days, kinds, 1)
    assert dataset.horizon_risk.name == "Aalen–Johansen"
    assert dataset.horizon_risk.value == pytest.approx(fitted.predict(365), abs=1e-9)
    assert dataset.prevalence == pytest.approx(fitted.predict(365), abs=1e-9)


def test_several_statuses_as_the_event_and_blanks(load):
    frame = registry()
    frame.loc[0, "days"], frame.loc[1, "y"] = np.nan, ""
    dataset = load(frame, events=("transplant", "died"), follow_up=FollowUp("days", 365))
    assert dataset.event == "died or transplant within 365 days"
    assert dataset.events == ((frame.y != "alive") & (frame.days <= 365))[2:].sum()
    assert [step.excluded for step in dataset.flow[1:3]] == [1, 1]
    assert dataset.horizon_risk.rows == 398


def test_few_losses_draw_no_warning(load):
    frame = registry().query("y == 'died' or (y == 'alive' and days > 250)")
    assert load(frame, **YEAR).horizon_risk.lost > 0 and load(frame, **YEAR).warnings == ()


def test_a_test_or_scored_file_has_the_same_outcome(load, table):
    other = registry(1)
    dataset, alone = load(registry(), test=other, **YEAR), load(other, **YEAR)
    assert dataset.test.y.tolist() == alone.y.tolist()
    assert dataset.test.horizon_risk == alone.horizon_risk
    schema = StoredSchema.read(StoredSchema.of(dataset.schema).model_dump(), damaged_model)
    assert schema.build() == dataset.schema
    assert match_table(schema.build(), table(other)).y.tolist() == alone.y.tolist()
    timeless = match_table(dataset.schema, table(other.drop(columns="days")))
    assert timeless.y is None and "not the follow-up time “days”" in timeless.notices[0]


def test_follow_up_among_the_predictors_is_left_out_and_a_start_is_suggested(load, table):
    frame = registry().replace("transplant", "alive")
    long = frame.assign(days=frame.days.where(frame.y == "died", frame.days + 730))
    assert list(load(long, event="died").X) == ["age"]
    assert list(load(frame.rename(columns={"days": "futime"})).X) == ["age"]
    assert "days" in load(frame.assign(days=frame.days.to_numpy()[::-1])).X
    assert (frame.y == "died").mean() > 0.4
    suggested = with_follow_up(Choices("y"), table(frame), "days")
    assert (suggested.events, suggested.follow_up) == (("died",), FollowUp("days", 180))


@pytest.mark.parametrize(
    ("change", "follow_up", "message"),
    [
        (
            lambda f: f.days.mask(f.index == 4, -3),
            ("days", 365),
            "negative in 1 row, first in row 6",
        ),
        (lambda f: f.days, ("days", 1e6), "past all follow-up"),
        (lambda f: f.days + 50, ("days", 10), "No event happens by"),
        (lambda f: f.days, ("days", 0), "above 0"),
        (lambda f: f.days, ("days", np.nan), "above 0"),
        (lambda f: f.days.where(f.y == "died"), ("days", 365), "Only the rows with “died”"),
        (lambda f: "2020-01-05", ("days", 365), "holds dates"),
        (lambda f: "long", ("days", 365), "holds no numbers"),
        (lambda f: f.days, ("y", 365), "both outcome and follow-up time"),
        (lambda f: f.days, ("time", 365), "no column “time”"),
        (lambda f: f.days, ("days", 365, ("died",)), "both the event and compete"),
        (lambda f: f.days, ("days", 365, ("moved",)), "no class “moved”"),
    ],
)
def test_refusals(change, follow_up, message, load):
    with pytest.raises(ImbForestError, match=message):
        load(registry().assign(days=change), event="died", follow_up=FollowUp(*follow_up))
