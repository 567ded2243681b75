"""Weights for loss to follow-up, a weight column, and follow-up that is given as dates."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest

from imbforest_core.cli import main
from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.cohort import censoring
from imbforest_core.data.overview import flow_table, rows_left_out
from imbforest_core.deploy.archive import model_bytes, read_model
from imbforest_core.deploy.scoring import score_table
from imbforest_core.deploy.validating import validate
from imbforest_core.digests import digest
from imbforest_core.errors import DataError, LimitError, QuestionError, SettingError
from imbforest_core.models.settings import ModelSettings
from imbforest_core.options import edited, keywords_of
from imbforest_core.report import table_one
from imbforest_core.study import migrating
from imbforest_core.study.analysis import Analysis, Pin
from imbforest_core.study.study import Study
from imbforest_core.validation.splits import FoldPlan, Splits

YEAR = {"event": "died", "follow_up": FollowUp("days", 365)}


def registry(rows=900, seed=0, loss=0.002, dependence=0.0):
    """`truth` is each patient's outcome, had nobody been lost."""
    random = np.random.default_rng(seed)
    age, dose = random.normal(size=(2, rows))
    death = np.ceil(random.exponential(1500 * np.exp(-age)))
    lost = np.ceil(random.exponential(np.exp(-dependence * age) / loss))
    status, days = np.where(death <= lost, "died", "alive"), np.minimum(death, lost)
    frame = pd.DataFrame({"age": age, "dose": dose, "days": days, "y": status})
    return frame, death <= 365


def study_of(dataset, method="logistic"):
    return Study(dataset, Analysis.of(dataset, method=method, settings=ModelSettings(30)))


def kaplan_meier(frame, weights=None):
    from lifelines import KaplanMeierFitter

    return 1 - KaplanMeierFitter().fit(frame.days, frame.y == "died", weights=weights).predict(365)


def test_loss_that_depends_on_a_predictor_is_allowed_for(load):
    frame, truth = registry(12_000, dependence=0.8)
    dataset = load(frame, **YEAR)
    assert dataset.loss.depends_on[0] == "age"
    assert dataset.prevalence == pytest.approx(truth.mean(), abs=0.01)
    assert dataset.horizon_risk.value < truth.mean() - 0.03


def test_the_cox_model_of_loss_is_that_of_lifelines():
    from lifelines import CoxPHFitter

    frame = registry(dependence=0.6)[0]
    frame = frame.assign(days=frame.days + np.arange(900) / 1000, lost=frame.y == "alive")
    sets = censoring._RiskSets.of(
        np.arange(900), frame.days.to_numpy(), frame.lost.to_numpy(), np.ones(900)
    )
    terms = frame[["age", "dose"]].to_numpy()
    slopes = CoxPHFitter().fit(frame.drop(columns="y"), "days", "lost").params_.to_numpy()
    found = np.log(censoring._relative_hazards(terms, [sets]))
    assert found == pytest.approx(terms @ slopes, abs=0.02)


def test_a_fit_is_weighted_by_its_training_rows_alone(load):
    frame = registry()[0]
    dataset = load(frame, **YEAR)
    splits, lost = Splits(dataset, ModelSettings(), FoldPlan(3)), []
    for fold in splits.run(lambda fold: fold, "")[0]:
        own = frame[frame.age.round(9).isin(fold.train.follow_up.X.age.round(9))]
        assert not own.age.round(9).isin(fold.X_test.age.round(9)).any()
        assert fold.train.prevalence == pytest.approx(kaplan_meier(own), abs=1e-12)
        lost += list(fold.train.follow_up.X_lost.age)
    assert sorted(lost) == sorted([*dataset.X_lost.age] * 2)


def test_each_site_and_the_test_rows_estimate_their_own_loss(load):
    early, late = registry(loss=0.0005)[0], registry(seed=1, loss=0.003)[0]
    both = pd.concat([early.assign(site="early"), late.assign(site="late")])
    by_site = study_of(load(both, split_by="site", **YEAR))
    assert by_site.dataset.prevalence == pytest.approx(
        (kaplan_meier(early) + kaplan_meier(late)) / 2
    )
    for fit, part in zip(by_site.site_fits, (early, late), strict=True):
        assert fit.scored.per_row.prevalence == pytest.approx(kaplan_meier(part))
    for dataset in (load(both, hold_out="site=late", **YEAR), load(early, test=late, **YEAR)):
        assert dataset.prevalence == pytest.approx(kaplan_meier(early))
        assert dataset.test.prevalence == pytest.approx(kaplan_meier(late))


def test_a_horizon_that_almost_nobody_reaches_is_refused_with_one_that_serves(load):
    frame = registry(loss=0.01)[0]
    with pytest.raises(DataError, match=r"Almost nobody.*would serve is \d+ days") as refusal:
        load(frame, **YEAR)
    latest = float(str(refusal.value).split()[-2])
    assert load(frame, event="died", follow_up=FollowUp("days", latest)).weighting
    with pytest.raises(DataError, match="Almost nobody"):
        load(frame, event="died", follow_up=FollowUp("days", latest + 1))


def test_a_year_that_decides_who_reaches_the_horizon_is_no_predictor(load):
    frame = registry(loss=1e-9)[0].assign(year=2015 + np.arange(900) % 6)
    longest = (2020.5 - frame.year) * 365
    frame = frame.assign(
        y=frame.y.mask(frame.days > longest, "alive"), days=frame.days.clip(0, longest)
    )
    assert "year" not in load(frame, **YEAR).X
    assert "year" in load(frame, event="died", follow_up=FollowUp("days", 180)).X
    assert "year" in load(frame, overruled=("entry",), **YEAR).X
    drugs = frame.assign(
        drug=np.where(frame.year == 2020, "new", "old"), sex=[*"fffffffmmmmmmmm"] * 60
    )
    assert list(load(drugs, **YEAR).X) == ["age", "dose", "sex"]


@pytest.mark.parametrize("method", ["logistic", "rfq"])
def test_auc_and_brier_score_are_those_of_scikit_survival(load, method):
    metrics = pytest.importorskip("sksurv.metrics")
    frame = registry()[0].assign(days=lambda own: own.days + np.linspace(0.1, 0.9, 900))
    study = study_of(load(frame, **YEAR), method)
    is_lost = ((frame.y == "alive") & (frame.days < 365)).to_numpy()
    scores, risks = np.zeros((2, 900))
    scores[~is_lost], risks[~is_lost] = study.held_out.scores, study.calibrated.risks
    followed = np.rec.fromarrays([frame.y == "died", frame.days])
    (found,) = study.own_assessments
    auc = metrics.cumulative_dynamic_auc(followed, followed, scores, [365], tied_tol=0)[1]
    assert found.auc.value == pytest.approx(auc) == study.held_out.ranked.auc
    brier = metrics.brier_score(followed, followed, 1 - risks[:, None], [365])[1][0]
    assert found.calibration.brier == pytest.approx(brier)


@pytest.mark.filterwarnings("ignore")
def test_net_benefit_and_the_risk_over_time_are_near_the_kaplan_meier_ones(load):
    """dcurves takes a Kaplan–Meier curve among the flagged: another estimate of the same thing."""
    from dcurves import dca

    frame = registry(6000)[0]
    study = study_of(load(frame, **YEAR))
    scores = study.fitted.scores(frame[["age", "dose"]])
    table = frame.assign(died=frame.y == "died", risk=study.scenario.recalibration.risk(scores))
    curve = study.own_assessments[0].benefit.curve.iloc[10:70:10]
    theirs = dca(
        table, "died", ["risk"], list(curve.threshold), time=365, time_to_outcome_col="days"
    )
    for name, column, gap in (("risk", "net_benefit", 0.004), ("all", "treat_all", 1e-9)):
        expected = theirs[theirs.model == name].net_benefit.to_numpy()
        assert curve[column].to_numpy() == pytest.approx(expected, abs=gap)

    over_time, accuracy = study.risk_over_time, study.scenario.accuracy
    ends = {"Flagged": accuracy.ppv.value, "Cleared": 1 - accuracy.npv.value}
    assert over_time.at_horizon == pytest.approx(ends)
    assert ends["Flagged"] == pytest.approx(
        kaplan_meier(frame[scores >= study.scenario.q]), abs=0.01
    )
    at_risk = over_time.table.groupby("time").at_risk.sum()
    assert at_risk.tolist() == [(frame.days >= time).sum() for time in at_risk.index]


def test_table_1_counts_real_patients_and_the_lost(load):
    dataset = load(registry()[0], **YEAR)
    lost, events = dataset.horizon_risk.lost, dataset.events
    sizes = {"All": 900, "Lost early": lost, "Event": events, "No event": 900 - lost - events}
    assert list(table_one.by_outcome(dataset))[1:5] == [f"{k} (n = {n})" for k, n in sizes.items()]
    assert sum(study_of(dataset).scenario.accuracy.counts.patients.values()) == 900 - lost


def figures(study):
    found, (assessed,) = study.scenario.accuracy, study.own_assessments
    estimates = found.sensitivity, found.ppv, assessed.auc, assessed.calibration.slope
    return study.scenario.q, found.counts, *map(astuple, estimates), study.calibrated.risks.tolist()


@pytest.mark.parametrize("method", ["logistic", "rfq", "blend"])
def test_counts_give_the_expanded_table_and_ones_change_nothing(load, table, method):
    frame = registry(200)[0]
    counts = np.random.default_rng(0).integers(0, 5, 200)
    expanded = frame.loc[frame.index.repeat(counts)]
    weighted = {"weight": "n", "weight_kind": "count"}
    counted = load(frame.assign(n=counts), **weighted, **YEAR)
    assert counted.groups is None and not counted.precautions
    assert flow_table(counted).remaining[0] == counts.sum()
    assert len(rows_left_out(counted, table(frame.assign(n=counts)))) == counts.sum() - counted.rows
    plain = load(expanded, overruled=("copies", "patients"), **YEAR)
    assert figures(study_of(counted, method)) == figures(study_of(plain, method))
    without = figures(study_of(load(frame, **YEAR), method))
    for kind in ("count", "sampling"):
        ones = load(frame.assign(n=1), weight="n", weight_kind=kind, **YEAR)
        assert figures(study_of(ones, method)) == without


def test_the_event_of_a_table_of_patterns_is_the_rarer_by_its_counts(load):
    frame = pd.DataFrame({"smokes": [0, 0, 1, 1], "y": [*"abab"], "n": [10, 500, 30, 300]})
    dataset = load(frame, weight="n", weight_kind="count")
    assert (dataset.event, dataset.rows, dataset.events) == ("a", 840, 40)
    assert study_of(dataset).odds_ratios.terms.odds_ratio[0] == pytest.approx(5)
    with pytest.raises(LimitError, match="add up to"):
        load(frame.assign(n=1e9), weight="n", weight_kind="count")


def survey(rows=900, seed=0):
    frame, truth = registry(rows, seed)
    weights = np.random.default_rng(seed).uniform(1, 3, rows) * np.where(truth, 100, 500)
    return frame.drop(columns="days").assign(y=np.where(truth, "died", "alive"), w=weights)


def test_sampling_weights_give_the_estimates_and_errors_of_statsmodels(load):
    import statsmodels.api as sm
    from sklearn.metrics import roc_auc_score

    frame = survey()
    study = study_of(load(frame, event="died", weight="w", weight_kind="sampling"))
    y, X = (frame.y == "died").to_numpy(), sm.add_constant(frame[["age", "dose"]])
    assert list(study.dataset.X) == ["age", "dose"]
    expected = sm.GLM(y, X, sm.families.Binomial(), var_weights=frame.w).fit(cov_type="HC0")
    terms = study.odds_ratios.terms
    assert np.log(terms.odds_ratio).tolist() == pytest.approx(expected.params[1:].tolist())
    assert terms.p.tolist() == pytest.approx(expected.pvalues[1:].tolist(), abs=1e-3)
    auc = roc_auc_score(y, study.held_out.scores, sample_weight=frame.w)
    assert study.own_assessments[0].auc.value == pytest.approx(auc)
    flagged, ppv = study.scenario.flagged, study.scenario.accuracy.ppv
    mean = sm.WLS(y[flagged], np.ones(flagged.sum()), frame.w[flagged]).fit(cov_type="HC0")
    assert ppv.value == pytest.approx(mean.params[0])
    assert ppv.high - ppv.low == pytest.approx(2 * 1.96 * mean.bse[0], rel=0.03)


def test_every_method_is_judged_with_the_weights_and_counts_real_patients(load):
    dataset = load(survey(), event="died", weight="w", weight_kind="sampling")
    compared = study_of(dataset).comparison_of(["rfq", "brf", "ete", "blend", "tree"])
    assert not compared.failures and "weighted by “w”" in compared.source
    assert compared.count_table().iloc[:, 1:].sum(axis=1).tolist() == [900] * 5
    for key in compared.results:
        tpr, tnr, ppv = (compared.estimate(key, x).value for x in ("tpr", "tnr", "precision"))
        found, alarms = tpr * dataset.prevalence, (1 - tnr) * (1 - dataset.prevalence)
        assert ppv == pytest.approx(found / (found + alarms))
    for method in ("rfq", "logistic", "tree"):
        study = study_of(dataset, method)
        assert dataset.per_row.mean(study.calibrated.risks) == pytest.approx(
            dataset.prevalence, rel=0.03
        )
        assert study.ranking.column[0] == "age"


@pytest.mark.parametrize(
    ("cell", "kind", "fault"),
    [
        ("", "sampling", "blank or not a number"),
        ("many", "count", "blank or not a number"),
        ("-2", "sampling", "negative"),
        ("1.5", "count", "not a whole number"),
    ],
)
def test_a_bad_weight_is_named_with_its_row(load, cell, kind, fault):
    frame = survey(100).assign(w=["2"] * 5 + [cell] + ["3"] * 94)
    with pytest.raises(DataError, match=f"“w” is {fault} in 1 row, first in row 7"):
        load(frame, weight="w", weight_kind=kind)


def test_the_kind_of_a_weight_is_asked(load):
    with pytest.raises(QuestionError, match="count or a sampling weight"):
        load(survey(100), weight="w")


@pytest.mark.filterwarnings("ignore:.*weights")
@pytest.mark.parametrize("kind", ["count", "sampling"])
def test_a_saved_model_is_validated_with_the_new_file_s_own_weights(load, table, kind):
    old, new = (registry(seed=seed)[0].assign(w=np.arange(900) % 3) for seed in (0, 1))
    study = study_of(load(old, test=new, weight="w", weight_kind=kind, **YEAR))
    model = read_model(model_bytes(study.saved_model))
    assert model.threshold.counts == study.scenario.accuracy.counts
    scored = score_table(model, table(new))
    assert scored.judged[0].prevalence == pytest.approx(study.dataset.test.prevalence)
    assert study.dataset.test.horizon_risk.value == pytest.approx(
        kaplan_meier(new[new.w > 0], new.w[new.w > 0])
    )
    assert validate(model, scored).to_dict() == study.test.to_dict()
    plain = validate(model, score_table(model, table(new.drop(columns="w"))))
    assert any("no column “w”" in notice for notice in plain.notices)


def dated(frame, style="%d/%m/%Y"):
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(len(frame)) * 7 % 999, "D")
    end = start + pd.to_timedelta(frame.days.to_numpy(), "D")
    written = {"entered": start.strftime(style), "seen": end.strftime(style)}
    return frame.drop(columns="days").assign(**written)


@pytest.mark.parametrize("style", ["%d/%m/%Y", "%Y%m%d"])
def test_dates_and_an_event_date_give_what_lengths_do(load, table, style):
    frame = registry()[0]
    dates, expected = dated(frame, style), figures(study_of(load(frame, **YEAR)))
    follow_up = FollowUp("seen", "1 year", start="entered")
    by_status = load(dates, event="died", follow_up=follow_up)
    assert by_status.event == "died within 1 year" and figures(study_of(by_status)) == expected
    died = dates.y == "died"
    dates = dates.assign(
        vital=dates.y, y=dates.seen.where(died), seen=dates.seen.mask(died & (dates.age > 1))
    )
    by_date = study_of(load(dates, follow_up=follow_up))
    assert figures(by_date) == expected
    model, new = read_model(model_bytes(by_date.saved_model)), dates.assign(dose=dates.dose + 1e-3)
    assert score_table(model, table(new)).matched.observed.risk == by_date.dataset.horizon_risk
    for changed, words in (
        (
            dates.assign(entered=dates.entered.shift(1).fillna("soon")),
            "no date in 1 row, first in row 2",
        ),
        (dates.rename(columns={"entered": "seen", "seen": "entered"}), "ends before its start"),
    ):
        with pytest.raises(DataError, match=words):
            load(changed, follow_up=follow_up)


def test_a_horizon_with_a_unit_needs_the_time_s_unit(load):
    frame = registry()[0]
    months = frame.rename(columns={"days": "months"}).assign(months=frame.days / 30)
    assert (
        load(months, event="died", follow_up=FollowUp("months", "1 year")).schema.follow_up.horizon
        == 12
    )
    with pytest.raises(DataError, match="does not say its unit"):
        load(frame.rename(columns={"days": "t"}), event="died", follow_up=FollowUp("t", "1 year"))


def test_start_and_end_are_options_that_go_together():
    given = {"start": "a", "end": "b", "horizon": "3 years"}
    choices = edited(Choices(), given)
    assert keywords_of(choices) == given
    assert edited(choices, {"time": "t"}).follow_up == replace(
        choices.follow_up, time="t", start=None
    )
    for wrong in ({"start": "a", "horizon": 1}, given | {"time": "t"}, given | {"horizon": "soon"}):
        with pytest.raises(SettingError):
            edited(Choices(), wrong)


def test_the_flags_reach_a_report_that_says_how_the_rows_were_weighted(tmp_path):
    dated(registry(400)[0]).assign(w=1 + np.arange(400) % 3).to_csv(tmp_path / "t.csv", index=False)
    flags = "--outcome y --event died --start entered --end seen --horizon 1year --method logistic"
    words = [*flags.split(), "--weight=w", "--weight-kind=sampling", f"--report={tmp_path}/r.html"]
    assert main(["fit", str(tmp_path / "t.csv"), *words]) == 0
    report = (tmp_path / "r.html").read_text("utf-8")
    for said in (
        "ran from “entered” to “seen”",
        "sampling weight in “w”",
        "Graf et al.",
        "Risk over time",
    ):
        assert said in report


def test_a_pin_from_before_the_weights_is_of_another_model(load):
    dataset = load(registry()[0], **YEAR)
    settings = migrating._only(migrating._SETTINGS_1, ModelSettings())
    key = digest(migrating._dataset_key_1(dataset), "logistic", settings, 5)
    analysis = Analysis.of(dataset, method="logistic", pins=(Pin(1, {}, key),))
    for each, name in (
        (dataset, "Pin 1 (another model)"),
        (replace(dataset, weighting=""), "Pin 1"),
    ):
        assert list(migrating.with_pins_from_1(analysis, each).named_pins(each)) == [name]


def test_several_classes_are_compared_with_their_weights(load):
    frame = survey(300)
    frame = frame.assign(y=frame.y.mask(frame.dose > 1, "ill"))
    dataset = load(frame, all_classes=True, weight="w", weight_kind="sampling")
    compared = study_of(dataset).comparison_of(["rfq"])
    totals = frame.groupby("y").w.sum()[compared.classes]
    misses = [1 - compared.estimate("rfq", ("tpr", place)).value for place in range(3)]
    assert compared.estimate("rfq", "error_rate").value == pytest.approx(
        np.average(misses, weights=totals)
    )


@pytest.mark.parametrize(("heavy", "source"), [(15, "out-of-bag"), (200, "cross-validation")])
def test_a_heavy_row_still_gets_a_held_out_score(load, heavy, source):
    frame = survey(400).assign(w=[heavy] + [1] * 399)
    frame.loc[0, "y"] = "alive"
    dataset = load(frame, event="died", weight="w", weight_kind="sampling")
    held_out = Study(dataset, Analysis.of(dataset, settings=ModelSettings(200))).held_out
    assert source in held_out.source and len(held_out.rows) == 400


@pytest.mark.parametrize("method", ["rfq", "brf", "blend", "ete", "ote", "rfq-vsel"])
def test_a_forest_whose_events_are_heavy_is_saved_and_opened(load, method):
    frame = survey(200).assign(w=lambda own: 1000 / own.w)
    study = study_of(load(frame, event="died", weight="w", weight_kind="sampling"), method)
    model, X = read_model(model_bytes(study.saved_model)), study.dataset.X
    assert np.array_equal(model.apply(X).score, study.fitted.scores(X))
