import gc
import json
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd

from imbforest_core import RFQClassifier, minority_taxonomy
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import load_sample
from tests.pages.widgets import unfold


def figures(test):
    return [json.loads(chart.proto.spec) for chart in test.get("plotly_chart")]


def test_the_types_and_what_is_found_at_q_are_those_of_the_library(open_app):
    dataset = load_sample("churn")
    types = minority_taxonomy(dataset.X, dataset.y)["type"]
    forest = RFQClassifier(50, random_state=0).fit(dataset.X, dataset.y)
    found = forest.oob_decision_function_[dataset.y, 1] >= 0.6
    test = open_app("taxonomy", data="churn", q="0.6", trees=50)
    labels = [note["text"] for note in figures(test)[1]["layout"]["annotations"]]
    for kind, events in types.value_counts().items():
        assert f"**{events} {kind}**" in test.main.markdown[0].value
        assert f"<b>{kind.title()}</b>: {found[types == kind].sum()} of {events} found" in labels


def test_an_event_and_its_five_neighbours_are_a_click_away(open_app):
    test = unfold(open_app("taxonomy", data="yeast", trees=20), "Which events")
    neighbors, events = (table.value for table in test.dataframe)
    chosen = events.loc[neighbors.index[0]]
    assert len(neighbors) == 6
    assert (neighbors["class"] != "ME2").sum() == chosen.majority_neighbors
    assert test.subheader[0].value == f"Row {chosen.row} is {chosen['type']}"


def test_with_all_classes_each_smaller_class_has_a_bar(open_app):
    dataset = replace(load_sample("newthyroid"), all_classes=True, key="all classes")
    bars = figures(open_app("taxonomy", dataset=dataset, trees=20))[0]
    assert set(bars["layout"]["yaxis"]["ticktext"]) == set(dataset.labels.value_counts().index[1:])


def test_the_map_of_two_columns_is_bounded_and_keeps_text_as_text(open_app):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"<b>row": random.choice(["<i>", "007"], 9000), "row": random.random(9000)}
    )
    frame.loc[::7, "row"] = np.nan
    dataset = dataset_from_frame(frame.assign(y=np.arange(9000) < 2100), "y", name="wide")
    test = open_app("taxonomy", dataset=dataset, trees=10)
    test.main.segmented_control[0].set_value("Two columns").run()
    assert not test.exception
    up = figures(test)[0]["layout"]["yaxis"]
    assert (up["title"]["text"], up["ticktext"]) == ("&lt;b&gt;row", ["007", "&lt;i&gt;"])
    notes = " ".join(caption.value for caption in test.caption)
    assert "It draws 4,00" in notes
    assert "Left off for a missing value" in notes
    assert len(unfold(test, "Which events").dataframe[1].value) == 2000


def test_too_few_rows_is_a_message(open_app):
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": list("aabbb")})
    test = open_app("taxonomy", dataset=dataset_from_frame(frame, "y", name="tiny"))
    assert "needs 5 neighbours" in test.error[0].value


def test_tables_that_were_replaced_are_let_go(open_app, monkeypatch):
    monkeypatch.setattr("pages.shell.history.MOST_BYTES", 0)
    sample, alive = load_sample("newthyroid"), weakref.WeakSet()
    test = unfold(open_app("taxonomy", dataset=sample, trees=10), "Which events")
    for key in "abcd":
        test.session_state["visit"].dataset = replace(sample, key=key)
        alive.add(test.session_state["visit"].dataset)
        test.run().run()
    gc.collect()
    assert [dataset.key for dataset in alive] == ["d"]
