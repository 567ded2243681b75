"""The calculator's file, opened from disk with the network refused."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from imbforest_core import Model, Study, StudyData, fit_model, load_model
from imbforest_core.errors import QuestionError
from imbforest_core.formatting import share
from imbforest_core.models.methods import SAVABLE_METHODS
from tests.browser.driver import ROOT, opened_file
from tests.calculator.clinic import MARKUP, WARD, clinic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Fills the form in by its labels, and reads what the page then shows.
ENTER = """([patients, unmeasured]) => patients.map((patient) => {
    for (const field of document.querySelectorAll(".field")) {
        const value = patient[field.firstElementChild.firstChild.textContent.trim()] ?? null;
        const [input, ...others] = field.querySelectorAll("input, select");
        if (input.type === "text") { input.value = value ?? ""; continue; }
        const choices = others.length ? [input, ...others] : [...input.options];
        const words = (each) => (each.labels?.[0] ?? each).textContent.replace(/ \\(.*/, "");
        const chosen = [`${value ?? "Not given"}`, "None of these", "Not given"]
            .map((wanted) => choices.find((each) => words(each) === wanted)).find(Boolean);
        chosen.checked = chosen.selected = true;
    }
    document.getElementById("unmeasured").checked = unmeasured;
    document.forms[0].dispatchEvent(new Event("change"));
    const { value, textContent } = document.getElementById("risk");
    const state = document.body.dataset.state;
    const total = document.getElementById("total")?.textContent;
    return { risk: value === "" ? NaN : Number(value), shown: textContent, state, total };
})"""


def enter(page, patients, unmeasured=True):
    page.wait_for_selector("body:not([data-state=loading])")
    records = patients.astype(object).where(patients.notna(), None).to_dict("records")
    return pd.DataFrame(page.evaluate(ENTER, [records, unmeasured]))


def assert_agree(found, wanted):
    np.testing.assert_allclose(found.risk, wanted.risk.astype(float), rtol=0, atol=1e-9)
    flags = found.state.map({"flagged": 1, "cleared": 0})
    np.testing.assert_array_equal(flags, wanted.flagged.astype(float))


@pytest.fixture(scope="module")
def study():
    return Study(clinic(700, 0), "ill", "blend", n_estimators=10, folds=2, risk=0.25)


def awkward_patients(model):
    """With blanks, unseen categories, and values on the model's own cuts and knots."""
    rng, patients = np.random.default_rng(1), clinic(60, 1).drop(columns="ill")
    description, arrays = model._saved.scorer.to_parts()
    for place, name in enumerate(model.predictors[:3]):
        cuts = [x["cut"] for x in description.get("items", ()) if x["column"] == place]
        for member in (key.removesuffix("kind") for key in arrays if key.endswith("kind")):
            is_cut = (arrays[f"{member}kind"] == 1) & (arrays[f"{member}column"] == place)
            cuts += arrays[f"{member}value"][is_cut].tolist()
        cuts += [*arrays.get("knots", ()), *arrays.get("trend/knots", ())]
        if cuts := [x for x in cuts if patients[name].min() <= x <= patients[name].max()]:
            patients.loc[:29, name] = rng.choice(cuts, 30)
    patients.loc[::7, WARD], patients.loc[::11, "sex"] = "a new ward", "other"
    return patients.mask(rng.random(patients.shape) < 0.15)


@pytest.mark.parametrize("method", SAVABLE_METHODS)
def test_it_gives_the_risk_and_the_flag_of_every_model_that_can_be_saved(
    method, study, browser, tmp_path
):
    # The card's intervals would take longer than the rest.
    model = Model(replace(study.but(method=method).saved_model, development=lambda: None))
    model.calculator(tmp_path / "c.html", allow_disclosure=True)
    patients = awkward_patients(model)
    with opened_file(browser, tmp_path / "c.html") as page:
        assert_agree(found := enter(page, patients), model(patients))
        assert_agree(enter(page, patients, False), model(patients, blanks_unknown=True))
    assert {"flagged", "cleared"} <= set(found.state)
    clear = found[found.risk.map(share) != share(model.threshold_risk)].dropna()
    assert clear.shown.tolist() == clear.risk.map(share).tolist()


def test_a_points_score_gives_its_range_of_totals_and_prints_on_one_page(study, browser, tmp_path):
    assert study.model.method == "blend"
    model = study.but(method="points").model
    model.calculator(tmp_path / "c.html", allow_disclosure=True)
    patients = awkward_patients(model)
    with opened_file(browser, tmp_path / "c.html") as page:
        said = enter(page, patients).total
        page.get_by_role("button", name="Clear for a new patient").click()
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    ranges = model._saved.scorer.total_ranges(patients[model.predictors])
    assert said.str.contains("lies from").any() and said.str.contains("total is").any()
    for words, total, low, high in zip(said, *ranges, strict=True):
        wanted = (
            f"is {total} point" if low == high else f"from {low} to {high} .* counts as {total}\\."
        )
        assert re.search(wanted, words)


def test_odd_values_and_other_patients_get_what_predict_gives_them(browser, tmp_path):
    table = clinic(500, 2).drop(columns=WARD).assign(unit=["a", "b", "c", "a"] * 125)
    where = ["age>=40", "unit in (a, b)", "base excess is not blank"]
    model = fit_model(StudyData(table, "ill", where=where, missing="age=200"), method="logistic")
    model.calculator(tmp_path / "c.html")
    usual = {"age": 70, "lactate": 2, "base excess": 1, "sex": "male", "smoker": 1, "unit": "a"}
    changes = [{"age": x} for x in (39, 40, 0, 99, 200, 250, 400, 999, -1, 1e30, None)]
    changes += [{"lactate": x} for x in (0.01, 0.2, 9, 15, 40, 99, 99.9, 777, -9, 1e5)]
    changes += [{"base excess": x} for x in (-9, -99, -70, 0.001, None)]
    changes += [{"unit": "c"}, {"unit": None}, dict.fromkeys(usual)]
    patients = pd.DataFrame([usual | change for change in changes])
    with opened_file(browser, tmp_path / "c.html") as page:
        found = enter(page, patients)
    assert set(found.state) == {"flagged", "cleared", "withheld", "blocked", "empty"}
    for row, state in enumerate(found.state):
        if state == "blocked":
            with pytest.raises(QuestionError):
                model(patients.iloc[[row]])
        else:
            assert_agree(found.iloc[[row]], model(patients.iloc[[row]]))


def test_a_model_of_the_first_release_needs_every_input(browser, tmp_path):
    folder = ROOT / "tests" / "deploy" / "version_1"
    model = load_model(folder / "model.imbforest")
    model.calculator(tmp_path / "c.html", allow_disclosure=True)
    patients = pd.read_csv(folder / "scores.csv")[model.predictors]
    patients.iloc[0, 0] = np.nan
    with opened_file(browser, tmp_path / "c.html") as page:
        assert_agree(found := enter(page, patients), model(patients))
    assert found.state[0] == "empty" and found.risk.notna().any()


def test_a_colleague_uses_it_by_keyboard_on_a_narrow_screen(study, browser, tmp_path):
    study.model.calculator(tmp_path / "c.html", intended_for=MARKUP, allow_disclosure=True)
    narrow = {"viewport": {"width": 320, "height": 560}, "color_scheme": "dark"}
    with opened_file(browser, tmp_path / "c.html", **narrow) as page:
        answer, age = page.get_by_role("status"), page.get_by_label("age", exact=True)
        expect(answer).to_contain_text("Enter what you know")
        expect(page.locator("header")).to_contain_text(MARKUP)
        age.press_sequentially("8400")
        expect(answer).to_contain_text("Check “age”")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#cautions")).to_contain_text("Check “age”")
        age.fill("84,0")
        page.get_by_label("female").press("Space")
        patient = pd.DataFrame(
            [dict.fromkeys(study.model.predictors) | {"age": 84, "sex": "female"}]
        )
        risk = study.model(patient, blanks_unknown=True).risk[0]
        expect(answer).to_contain_text(share(risk))
        expect(answer).to_contain_text("From 2 of 6 inputs")
        expect(answer).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#basis")).to_contain_text("counted as unknown")
        expect(page.locator("#people .event")).to_have_count(round(100 * risk))
        page.get_by_label("as not measured").press("Space")
        expect(answer).to_contain_text(share(study.model(patient).risk[0]))
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.locator("img").count() == 0
        assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie") == "0"
        page.get_by_role("button", name="Clear for a new patient").press("Enter")
        expect(answer).to_contain_text("Enter what you know")
        expect(age).to_have_value("")
