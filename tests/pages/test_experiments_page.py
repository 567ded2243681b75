from dataclasses import replace

import pytest

from imbforest_core.examples.samples import load_sample
from imbforest_core.experiments import stress
from imbforest_core.experiments.catalogue import EXPERIMENTS
from imbforest_core.experiments.design import Setting, reproduce
from imbforest_core.models.settings import ModelSettings
from pages.parts.experiments import stress_test
from pages.shell import text
from tests.pages.widgets import linked, said, unfold


def answer(page):
    return next(block.value for block in page.main.markdown if block.value.startswith("#####"))


def expected_answer(plan):
    outcomes = stress.stress_test(load_sample("newthyroid"), ModelSettings(20, "sqrt"), plan)
    return text.literal(stress.stress_findings(list(outcomes))[0])


def test_it_opens_on_the_stress_test_and_follows_its_controls(open_app):
    page = open_app("experiments", data="newthyroid", trees=20)
    assert expected_answer(stress.StressPlan()) in answer(page)
    assert "20 trees, mtry = √d" in said(unfold(page, "How do I read").markdown)
    linked(page, "halvings").set_value(0).run()
    assert expected_answer(stress.StressPlan(halvings=0)) in answer(page)
    page.pills[0].set_value([]).run()
    assert "nothing to stress" in page.error[0].value and "G" not in answer(page)


def test_a_big_table_waits_to_be_asked(open_app, monkeypatch):
    monkeypatch.setattr(stress_test, "UNASKED_CELLS", 1000)
    page = open_app("experiments", dataset=load_sample("newthyroid"), trees=10)
    assert not page.get("plotly_chart")
    assert page.button(key="start_stress").click().run().get("plotly_chart")


@pytest.fixture
def small_table_3(monkeypatch):
    whole = EXPERIMENTS["table3"]
    small = replace(whole, quick=Setting(2, 10), trials=lambda full: whole.trials(full)[:1])
    monkeypatch.setitem(EXPERIMENTS, "table3", small)
    return small


def test_a_reproduction_runs_unasked_unless_it_is_long(open_app, small_table_3):
    page = open_app("experiments", data="newthyroid", trees=20)
    linked(page, "experiments").set_value("Reproduce the papers").run()
    linked(page, "paper-mtry").set_value("d/3").run()
    result = reproduce(small_table_3, Setting(2, 10, 1 / 3))
    assert text.literal(result.findings[0]) in answer(page)
    assert page.dataframe[0].value.equals(result.cells("smoothed_g_mean"))
    assert page.code[0].value.endswith("table3 --repeats 2 --trees 10 --mtry 1/3 --seed 0")
    linked(page, "full.table3").set_value(True).run()
    assert page.button(key="start_reproduce") and not page.get("plotly_chart")
    assert "--full --repeats 250 --trees 5000" in page.code[0].value
