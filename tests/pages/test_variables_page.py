import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.build import dataset_from_frame
from tests.pages.widgets import linked


def test_no_column_is_named_when_none_has_any_importance(open_app):
    frame = pd.DataFrame({"age": 50.0, "dose": 1.0, "ill": np.arange(100) < 4})
    dataset = dataset_from_frame(frame, "ill", name="ward")
    app = open_app("variables", dataset=dataset, trees=40)
    assert any("No column helps RFQ" in block.value for block in app.markdown)


@pytest.mark.parametrize(("events", "has_lines"), [(19, False), (20, True)])
def test_intervals_from_few_events_are_not_shown(open_app, events, has_lines):
    ill = np.arange(200) < events
    frame = pd.DataFrame({"age": np.random.default_rng(0).normal(2.0 * ill), "ill": ill})
    app = open_app("variables", dataset=dataset_from_frame(frame, "ill", name="ward"), trees=20)
    (note,) = [block.value for block in app.caption if "out-of-bag rows" in block.value]
    assert ("95% intervals" in note) == has_lines
    assert ("at least 20 independent events" in note) != has_lines


def ward_app(open_app, method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"*age*": rng.normal(60, 10, 300), "ward": rng.choice(["a", "b"], 300)})
    frame["ill"] = frame["*age*"] + rng.normal(0, 8, 300) > 72
    app = open_app("variables", dataset=dataset_from_frame(frame, "ill", name="ward"), trees=20)
    return linked(app, "method").set_value(method).run()


def on_tab(app, name):
    app.session_state[f"variables_tab_{len(app.tabs)}"] = name
    assert not app.run().exception
    return " ".join(block.value for block in [*app.caption, *app.info])


def test_the_page_follows_the_sidebar_and_gives_a_logistic_regression_its_odds_ratios(open_app):
    app = ward_app(open_app, "logistic")
    assert any(r"regression leans most on **\*age\***" in block.value for block in app.markdown)
    assert "cross" in on_tab(app, "Importance")
    assert "only that one input is known" in on_tab(app, "Risk by column")
    assert "an association" in on_tab(app, "Odds ratios")
    assert app.table[0].value["Comparison"].tolist() == ["per 10 more", "b against a"]
    assert "× *age*" in app.code[0].value


@pytest.mark.parametrize("method, words", [("blend", "smooth trend"), ("tree", "cannot score")])
def test_other_methods_have_no_odds_ratios(open_app, method, words):
    app = ward_app(open_app, method)
    assert len(app.tabs) == 2 and words in on_tab(app, "Risk by column")
