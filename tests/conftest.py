import gc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """What is imported lives on, and the app would search it for garbage at each new table."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def open_app(monkeypatch):
    """`open_app("threshold", data="yeast", q="0.1")`: an AppTest that has run that page.

    The first argument is the page's file name, and keywords are the address's parameters.
    `dataset=` opens it on a Dataset as if uploaded, and `trees=` sets the sidebar's number.
    `opened=` has the labels of the sections that start open.
    AppTest has no timers, so here a page waits for its jobs instead of polling them.
    """
    from streamlit.components.v2 import manifest_scanner
    from streamlit.testing.v1 import AppTest
    from streamlit.util import calc_hash

    from pages.shell import jobs, sections, state

    monkeypatch.setattr(jobs, "QUICK_SECONDS", 300)
    # Each AppTest would read the metadata of every installed package.
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", list)

    def open_page(name="data", *, dataset=None, trees=None, opened=(), **address):
        test = AppTest.from_file(str(ROOT / "tests" / "app_entry.py"), default_timeout=300)
        test.query_params.update(address)
        if dataset is not None:
            test.session_state["visit"] = state.Visit.of(dataset)
        test.session_state[sections.OPEN] = frozenset(opened)
        if name == "lessons":  # Its parameters count only on a cold link.
            test._page_hash = calc_hash(name)
        test.run()
        if trees is not None:
            visit = test.session_state["visit"]
            visit.analysis = replace(
                visit.analysis, settings=replace(visit.analysis.settings, trees=trees)
            )
        if name != "data":
            test.switch_page(f"../pages/{name}.py").run()
        assert not test.exception
        return test

    return open_page


@pytest.fixture
def assert_holds():
    """Check a Dataset against the frame that was written, cell by cell."""

    def check(dataset, frame, event="died"):
        assert list(dataset.table) == list(frame)
        assert dataset.y.tolist() == (frame[dataset.outcome] == event).tolist()
        for name in frame.columns.drop(dataset.outcome):
            if pd.api.types.is_numeric_dtype(frame[name]):
                np.testing.assert_array_equal(dataset.X[name], frame[name].to_numpy(float))
            else:
                assert dataset.X[name].dtype == "category"
                found = dataset.X[name].astype("str").fillna("")
                assert found.tolist() == frame[name].astype("str").fillna("").tolist()

    return check


@pytest.fixture(autouse=True, scope="session")
def refits_only_when_asked():
    """Every table counts as big, since 20 refits of every model saved here would take minutes."""
    from imbforest_core.study import refitting

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refitting, "MOST_CELLS", 0)
        yield
