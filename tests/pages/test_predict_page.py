import hashlib
from pathlib import Path

import pandas as pd
import pytest

from imbforest_core.deploy.archive import read_model_path
from imbforest_core.deploy.scoring import score_table
from imbforest_core.deploy.validating import validate
from imbforest_core.formatting import digits
from imbforest_core.report.tables import validation_table
from pages.parts.predict.model_choice import InUse
from pages.parts.predict.scored_file import FileToScore
from pages.shell import link, state
from tests.deploy.wards import DATASET, NEW, TRAINING, table
from tests.pages.widgets import linked

FIRST = Path(__file__).parents[1] / "releases" / "first"


def said(elements):
    return " ".join(x.value for x in elements).replace("\\", "").replace("\u2060", "")


@pytest.fixture
def app(open_app):
    return open_app("predict", dataset=DATASET, trees=40)


def with_file(app, frame):
    content = frame.to_csv(index=False).encode()
    upload = FileToScore("new.csv", content, hashlib.sha256(content).hexdigest())
    app.session_state["file_to_score"] = upload
    app.session_state["visit"].view = {"predict": ("A file",)}
    return app.run()


def test_the_form_starts_empty_and_says_what_was_not_given(app):
    assert not app.metric and "Enter a patient" in said(app.markdown)
    assert app.main.text_input[0].label == "lactate"
    linked(app, "input_numeric_lactate").set_value("4,5").run()
    words = said(app.markdown)
    assert "from 1 of 3 inputs" in words and "Not given: “age” and “unit”" in words
    assert "raised most by lactate = 4.5" in words and app.metric[2].value == "Flagged"


def test_a_category_can_be_chosen_and_taken_back(app):
    linked(app, "input_categorical_unit").set_value("surgical").run()
    assert "from 1 of 3 inputs" in said(app.markdown)
    linked(app, "input_categorical_unit").set_value(None).run()
    assert not app.metric


def test_typical_values_are_named_as_assumed(app):
    linked(app, "patient_start").set_value("Typical values").run()
    linked(app, "input_numeric_lactate").set_value("1").run()
    assert "typical, not entered: “age” and “unit”" in said(app.markdown)


def test_a_row_of_the_table_leads_with_its_held_out_risk(app):
    linked(app, "patient_start").set_value("A row of the table").run()
    assert "Held out, as on What-if, row 2's risk" in said(app.markdown)
    linked(app, "input_numeric_age").set_value("31").run()
    assert "Held out" not in said(app.markdown) and "learnt from it" in said(app.info)


def test_a_version_1_model_needs_every_input_and_cannot_explain(app):
    old = read_model_path(FIRST / "rfq.imbforest")
    app.session_state[state.OPENED_MODEL] = InUse(old, "old", "old.imbforest")
    linked(app.run(), "input_numeric_age").set_value("80").run()
    assert not app.metric and "cannot treat a blank as unknown" in said(app.markdown)
    linked(app, "patient_start").set_value("Typical values").run()
    assert app.metric and "must be refitted" in said(app.info)


def test_training_rows_in_a_file_are_left_out_of_its_validation(app):
    with_file(app, pd.concat([TRAINING, NEW[:100]]))
    assert "learnt from 500 of these 600 rows" in said(app.markdown)
    assert "on 100 rows" in said(app.markdown) and "not be checked" not in said(app.warning)


def test_an_outcome_with_another_name_and_labels_gives_the_command_lines_figures(app):
    model = read_model_path(FIRST / "rfq.imbforest")
    app.session_state[state.OPENED_MODEL] = InUse(model, "old", "old.imbforest")
    new = pd.read_csv(FIRST / "new.csv")
    with_file(app, new.drop(columns="sepsis").assign(septic=(new.sepsis == "yes") + 1))
    assert "no column “sepsis”" in said(app.info)
    linked(app, "scoring_outcome").set_value("septic").run()
    linked(app, "scoring_event").set_value(["2"]).run()
    [shown] = [x.value for x in app.table if "Meaning" in x.value]
    wanted = validation_table(validate(model, score_table(model, table(new))))
    assert [cell.replace("\\", "") for cell in shown.iloc[:, 1]] == list(wanted.iloc[:, 1])
    assert "could not be checked" in said(app.warning)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_files_rows_open_with_its_own_results_and_its_questions_reach_the_script(
    app, monkeypatch
):
    path = FIRST.parent / "second" / "blend.imbforest"
    app.session_state[state.OPENED_MODEL] = InUse(read_model_path(path), "blend", str(path))
    with_file(app, new := pd.read_csv(FIRST / "new.csv"))
    linked(app, "file.subgroups").set_value(["ward"]).run()
    linked(app, "file.score").set_value("lactate").run()
    linked(app, "file.cut-off.lactate").set_value("2,5").run()
    visit = app.session_state["visit"]
    assert not [name for name in link.of_visit(visit)[0] if name.startswith("file")]
    app.session_state["script"] = True
    monkeypatch.chdir(FIRST)
    exec(app.run().code[0].value, made := {})
    asked = {"subgroups": "ward", "existing_score": "lactate", "existing_cut_off": 2.5}
    wanted = made["model"].appraise(new, **asked)
    assert made["appraisal"].rivals.equals(wanted.rivals) and len(wanted.subgroups)
    assert made["appraisal"].subgroups.equals(wanted.subgroups)

    visit.view, form = {}, app.session_state["patient"]
    for place in (0, 1):  # Both have blanks.
        form.go_to_file_row(form.file.matched.table.row_numbers[place])
        assert app.run().metric[1].value == digits(made["scored"].score[place])
