"""Each trap in applying a model is stepped round alike in Python, the command line and the app."""

import hashlib
import io
import json
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, load_model, read_table
from imbforest_core.api.scripts.pages import Screen, script_for
from imbforest_core.cli import main
from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.data.choices import FollowUp
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy.archive import model_bytes, read_model_path
from imbforest_core.deploy.overlap import training_rows
from imbforest_core.deploy.scoring import score_table
from imbforest_core.reading.options import MissingCode
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from pages.parts.predict import scored_file
from pages.parts.predict.model_choice import InUse
from pages.shell import sources, state
from tests.deploy.wards import SETTINGS, table, ward
from tests.pages.widgets import linked, said

FIRST = Path(__file__).parents[1] / "releases" / "first"
RESULTS = ["score", "risk", "flagged"]


def registry(rows, seed):
    frame, rng = ward(rows, seed), np.random.default_rng(seed + 100)
    return frame.assign(
        patient=[f"MRN{seed}-{n}x" for n in range(rows)],
        burnt=rng.integers(1, 60, rows) / 100,
        dose=[f"{mg} mg" for mg in rng.integers(10, 90, rows) * 10],
        year=rng.integers(2015, 2023, rows),
    )


OLD, NEW = registry(600, 0), registry(150, 1)
ROLES = {"year": "ignored"}


def fit(path, frame=OLD, **choices):
    dataset = build_dataset(table(frame), Choices("ill", ("yes",), ROLES, **choices))
    model = Study(dataset, Analysis.of(dataset, method="rfq", settings=SETTINGS)).saved_model
    path.write_bytes(model_bytes(model))
    return path


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("traps") / "plain.imbforest")


@pytest.fixture(scope="module")
def selective(tmp_path_factory):
    path = tmp_path_factory.mktemp("traps") / "selective.imbforest"
    return fit(path, where=("age>=45",), hold_out="year>=2021")


def as_applied(path, frame):
    """The model's own arithmetic on clean values, with no reading and no checks."""
    model = read_model_path(path)
    typed = frame.assign(dose=frame.dose.str.removesuffix(" mg").astype(float))
    return model.apply(typed[[column.name for column in model.schema.predictors]]).astype(float)


class Python:
    def __init__(self, folder, **_):
        self.file = folder / "new.csv"

    def _call(self, path, frame, work):
        frame.to_csv(self.file, index=False)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = load_model(path)
            try:
                found = work(model, read_table(self.file, like=model))
            except ImbForestError as error:
                return None, str(error)
        return found, " ".join(str(warning.message) for warning in caught)

    def score(self, path, frame, **answers):
        """The added columns, or None if it asks; and all that the user is told."""
        return self._call(path, frame, lambda model, X: model(X, **answers))

    def validate(self, path, frame, training, **answers):
        """The number of rows judged, and all that the user is told."""
        return self._call(
            path, frame, lambda model, X: model.validate(X, training=training, **answers)["rows"]
        )


class CommandLine:
    def __init__(self, folder, capsys, **_):
        self.folder, self.capsys = folder, capsys

    def _run(self, command, path, frame, answers, *more):
        frame.to_csv(self.folder / "new.csv", index=False)
        flags = [f"--{name}={value}" for name, value in answers.items()]
        code = main([command, *map(str, [path, self.folder / "new.csv", *more]), *flags])
        out, err = self.capsys.readouterr()
        return code, out, " ".join(err.split())

    def score(self, path, frame, **answers):
        output = self.folder / "scored.csv"
        code, _, told = self._run("score", path, frame, answers, "-o", output)
        return None if code else pd.read_csv(output).drop(columns=list(frame)), told

    def validate(self, path, frame, training, **answers):
        training.to_csv(self.folder / "old.csv", index=False)
        more = "--json", "--training", self.folder / "old.csv"
        code, out, told = self._run("validate", path, frame, answers, *more)
        return None if code else json.loads(out)["rows"], told


class App:
    def __init__(self, open_app, monkeypatch, **_):
        self.open_app, self.shown, show = open_app, [], scored_file._show_scored

        def noted(in_use, scored, *rest):
            self.shown.append(scored)
            show(in_use, scored, *rest)

        monkeypatch.setattr(scored_file, "_show_scored", noted)

    def open(self, path, training=NEW, **choices):
        """With `training` on the Data page."""
        read, choices = table(training), Choices("ill", ("yes",), ROLES, **choices)
        dataset = build_dataset(read, choices)
        app = self.open_app(dataset=dataset)
        loaded = sources.Source(choices, tables={"file": read}, dataset=dataset)
        app.session_state["data_sources"] = sources.Sources(loaded)
        app.session_state[state.OPENED_MODEL] = InUse(read_model_path(path), str(path), path.name)
        return app.switch_page(str(Path(scored_file.__file__).parents[2] / "predict.py"))

    def _upload(self, app, frame, units="", overrule=""):
        content = frame.to_csv(index=False).encode()
        upload = scored_file.FileToScore("new.csv", content, hashlib.sha256(content).hexdigest())
        app.session_state["file_to_score"] = upload
        app.session_state["visit"].view = {"predict": ("A file",)}
        self.shown.clear()
        app.run()
        column, _, answer = units.partition("=")
        if answer in ("unknown", "right"):
            app.button(f"scoring_{answer}").click().run()
        elif answer:
            app.text_input(f"scoring_factor_{column}").set_value(answer)
            app.button("scoring_convert").click().run()
        if overrule:
            linked(app, f"scoring_{overrule}").check().run()
        assert not app.exception
        assert bool(self.shown) == bool(app.dataframe)
        return self.shown[-1] if self.shown else None, said([*app.markdown, *app.warning])

    def score(self, path, frame, **answers):
        app = self.open(path, registry(100, 2))
        scored, told = self._upload(app, frame.drop(columns="ill", errors="ignore"), **answers)
        return scored and scored.added_columns(marked=False), told

    def validate(self, path, frame, training, **answers):
        app = self.open(path, training, where=("age<70",), hold_out="year<=2016")
        scored, told = self._upload(app, frame, **answers)
        assert f"on {scored.is_judged.sum()} rows" in told or not scored.is_judged.any()
        return scored.is_judged.sum() or None, told


@pytest.fixture(params=[Python, CommandLine, App])
def way(request, tmp_path, capsys, open_app, monkeypatch):
    return request.param(folder=tmp_path, capsys=capsys, open_app=open_app, monkeypatch=monkeypatch)


def assert_same(found, wanted):
    pd.testing.assert_frame_equal(found[RESULTS].astype(float), wanted, rtol=1e-9)


def test_stated_units_are_converted(way, plain):
    grams = [f"{int(dose[:-3]) / 1000} g" for dose in NEW.dose]
    stated = NEW.assign(
        burnt=[f"{100 * x:.0f}%" for x in NEW.burnt], dose=NEW.dose.mask(NEW.index < 40, grams)
    )
    found, told = way.score(plain, stated)
    assert_same(found, as_applied(plain, NEW))
    assert "150 cells converted from “%”" in told and "40 cells converted from “g” to “mg”" in told


def test_other_units_are_asked_about_and_each_answer_is_followed(way, plain):
    other = NEW.assign(lactate=NEW.lactate * 88.4)
    found, told = way.score(plain, other)
    assert found is None and "Is “lactate” in the same units" in told
    for answer, lactate in ("1/88.4", NEW.lactate), ("unknown", np.nan), ("right", other.lactate):
        found, _ = way.score(plain, other, units=f"lactate={answer}")
        assert_same(found, as_applied(plain, NEW.assign(lactate=lactate)))


def test_a_sicker_cohort_is_scored(way, plain):
    sicker = NEW.assign(lactate=(NEW.lactate * 3).round(2), age=NEW.age + 12)
    assert_same(way.score(plain, sicker)[0], as_applied(plain, sicker))


def test_a_row_with_no_usable_input_gets_nothing(way, plain):
    new = NEW[:3].astype({"age": object})
    new.loc[1, ["age", "lactate", "unit", "burnt", "dose"]] = ["?", None, "dental", None, None]
    found, told = way.score(plain, new)
    assert_same(found, as_applied(plain, NEW[:3]).mask(new.age == "?", axis=0))
    assert "There is no usable input in row" in told


def test_a_first_release_model_scores_only_complete_rows(way):
    new = pd.read_csv(FIRST / "new.csv").dropna().query("ward == 'medical'")[:4]
    old = pd.DataFrame(json.loads((FIRST / "expected.json").read_text())["models"]["rfq"])
    old = old.loc[new.index].reset_index(drop=True).astype(float)
    found, _ = way.score(FIRST / "rfq.imbforest", new.assign(age=[*new.age[:3], None]))
    assert_same(found, old[:3].reindex(old.index))
    assert "cannot treat a blank as unknown" in found.score_note[3]


def test_codes_and_wild_values_are_read_as_missing_unless_vouched_for(way, plain):
    is_coded, is_wild = NEW.index % 20 == 0, NEW.index == 3
    odd = NEW.assign(age=NEW.age.mask(is_coded, 999), lactate=NEW.lactate.mask(is_wild, 1e30))
    blank = odd.assign(age=NEW.age.mask(is_coded), lactate=NEW.lactate.mask(is_wild))
    found, told = way.score(plain, odd)
    assert_same(found, as_applied(plain, blank))
    assert "“999” in 8 cells was read as missing" in told
    assert found.score_note.fillna("").str.contains("wild value of lactate").tolist() == [*is_wild]
    found, _ = way.score(plain, odd, overrule="codes:age")
    assert_same(found, as_applied(plain, blank.assign(age=odd.age)))
    assert_same(way.score(plain, odd[:1])[0], as_applied(plain, blank[:1]))


def test_a_code_that_the_model_knows_is_counted_and_can_be_undone(way, plain, tmp_path):
    model, path = read_model_path(plain), tmp_path / "coded.imbforest"
    reading = replace(model.reading, missing=(MissingCode("88", "age"),))
    path.write_bytes(model_bytes(replace(model, reading=reading)))
    new = NEW[:4].assign(age=[88, 50, 88, 60])
    found, told = way.score(path, new)
    assert_same(found, as_applied(plain, new.assign(age=[np.nan, 50, np.nan, 60])))
    assert "“88” in 2 cells was read as missing" in told
    assert_same(way.score(path, new, overrule="codes:age")[0], as_applied(plain, new))


def test_rows_outside_the_cohort_get_no_flag_even_if_all_are(way, selective):
    for new in NEW, NEW[NEW.age < 45].reset_index(drop=True):
        wanted = as_applied(selective, new)
        found, _ = way.score(selective, new)
        assert_same(found, wanted.assign(flagged=wanted.flagged.mask(new.age < 45)))
        assert set(found.score_note[new.age < 45]) == {
            "no flag: outside the model's cohort, age ≥ 45"
        }
    assert_same(way.score(selective, new, overrule="cohort")[0], wanted)


def test_the_models_own_cohort_and_hold_out_say_which_rows_are_new(way, selective):
    held_out = (OLD.age >= 45) & (OLD.year >= 2021)
    for rows in OLD, OLD[OLD.year >= 2021], OLD[OLD.year >= 2019].drop(columns="patient"):
        assert way.validate(selective, rows, OLD)[0] == held_out.sum()


def test_later_rows_of_training_patients_are_left_out_unless_called_new(way, plain):
    returning = NEW.assign(patient=NEW.patient.mask(NEW.index < 30, OLD.patient))
    rows, told = way.validate(plain, returning, OLD)
    assert rows == 120 and "30 rows of patients whom the model learnt from" in told
    assert way.validate(plain, returning, OLD, overrule="overlap")[0] == 150


def test_the_whole_training_file_gives_the_figures_of_its_held_out_rows(selective):
    held_out = OLD[(OLD.age >= 45) & (OLD.year >= 2021)]
    with pytest.warns(UserWarning):
        found = load_model(selective).validate(OLD)
    wanted = roc_auc_score(held_out.ill == "yes", as_applied(selective, held_out).score)
    assert (found["rows"], found["auc"]) == (len(held_out), pytest.approx(wanted))


def test_held_out_rows_that_equal_training_rows_by_chance_stay_without_identifiers(tmp_path):
    coarse = OLD[["age", "unit", "year", "ill"]]
    path = fit(tmp_path / "model", coarse, hold_out="year>=2021")
    with pytest.warns(UserWarning):
        found = load_model(path).validate(coarse[coarse.year >= 2019], training=coarse)
    assert found["rows"] == (coarse.year >= 2021).sum()


def test_a_recalibrated_model_still_knows_the_training_table_that_it_was_given(selective):
    held_out = OLD[(OLD.age >= 45) & (OLD.year >= 2021)]
    with pytest.warns(UserWarning):
        new = load_model(selective).recalibrate(held_out, training=OLD)
        disguised = OLD[OLD.age >= 45].assign(year=2022)
        assert new.validate(disguised)["rows"] == len(held_out)


def test_a_model_keeps_what_was_done_with_its_table_and_no_wild_range(tmp_path):
    lactate = OLD.lactate.mask(OLD.index == 1, 1e30)
    raw = OLD.assign(lactate=lactate, age=OLD.age.mask(OLD.index % 30 == 0, 999))
    path = fit(tmp_path / "model", raw)
    assert read_model_path(path).reading.missing == (MissingCode("999", "age"),)
    model = load_model(path)
    model.report(tmp_path / "report.html")
    for text in repr(model), (tmp_path / "report.html").read_text("utf-8"):
        assert "999" in text and "they were read as missing" in text
    with pytest.warns(UserWarning):
        assert "wild value of lactate" in model(raw[1:2]).score_note[1]


def test_a_recalibrated_model_remembers_the_users_answers(plain, tmp_path):
    with pytest.warns(UserWarning):
        new = load_model(plain).recalibrate(NEW.assign(age=NEW.age * 12), units={"age": 1 / 12})
    new.save(tmp_path / "new")
    load_model(tmp_path / "new").report(tmp_path / "report.html")
    for text in repr(load_model(tmp_path / "new")), (tmp_path / "report.html").read_text("utf-8"):
        assert "“age” is to be multiplied by 0.0833333" in text


def test_a_hold_out_that_names_a_patient_stays_out_of_the_file(tmp_path):
    def stored(hold_out):
        path = fit(tmp_path / "model", hold_out=hold_out, where=("patient != MRN0-9x",))
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as file:
            assert not any(b"MRN" in file.read(name) for name in file.namelist())
        return read_model_path(path)

    scored = score_table(stored("patient in (MRN0-3x, MRN0-4x)"), table(OLD))
    assert not scored.is_judged.any() and "may have learnt" in scored.notices[0]


def test_the_hold_out_of_an_older_model_is_found_from_its_table(selective):
    model = read_model_path(selective)
    older = replace(model, training=replace(model.training, hold_out=None))
    learnt = training_rows(older, build_dataset(table(OLD), Choices("ill")), table(OLD))
    assert learnt.is_exact
    assert [*learnt.row_numbers - 2] == [*OLD.index[(OLD.age >= 45) & (OLD.year < 2021)]]


def test_the_pages_script_carries_the_answers_and_the_training_table(plain, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    returning = NEW.patient.mask(NEW.index < 30, OLD.patient)
    NEW.assign(lactate=NEW.lactate * 100, patient=returning).to_csv("new.csv", index=False)
    OLD.to_csv("ward.csv", index=False)
    dataset = build_dataset(table(OLD), Choices("ill"))
    screen = Screen(
        dataset,
        Analysis.of(dataset),
        model_file=str(plain),
        new_file="new.csv",
        can_validate=True,
        overrules=Overrules(("lactate=1/100",), ("codes",)),
        has_training_table=True,
    )
    with pytest.warns(UserWarning):
        exec(script_for("Predict", screen), made := {})
    assert_same(made["scored"], as_applied(plain, NEW))
    assert made["validation"]["rows"] == 120


def test_the_form_follows_the_same_rules(open_app, monkeypatch, tmp_path):
    days = np.where(OLD.ill == "yes", 9, 90)
    choices = {"where": ("age>=45",), "follow_up": FollowUp("days", 30)}
    path = fit(tmp_path / "model", OLD.assign(days=days), **choices)
    app = App(open_app, monkeypatch).open(path).run()
    assert "only for patients with “age ≥ 45”" in said(app.markdown)
    assert "risk of “ill = yes within 30 days”" in said(app.markdown)
    assert "Only for “age ≥ 45”" in " ".join(repr(load_model(path)).split())

    linked(app, "input_numeric_age").set_value("35").run()
    assert "**no flag**" in said(app.markdown) and app.metric[2].value == "Withheld"
    linked(app, "input_numeric_age").set_value("999").run()
    assert not app.metric and "“age” is 999, which was read as missing" in said(app.warning)
    linked(app, "input_numeric_lactate").set_value("265").run()
    assert not app.metric and "same units" in said(app.markdown)
    app.button("patient_right").click().run()
    assert app.metric[2].value == "Flagged"
    linked(app, "input_numeric_lactate").set_value("260").run()
    assert not app.metric
