"""The lessons' takeaways at the ends of their controls, their addresses, and the class plan."""

import re
from itertools import product
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from scipy.stats import norm

from pages.parts.lessons import address
from pages.parts.lessons.address import LESSONS, Place

PLAN = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
SCENES = {f"{key}-{s.key}": (lesson, s) for key, lesson in LESSONS.items() for s in lesson.scenes}
PARAMETERS = {"lesson", "view"}.union(*(scene.defaults for _, scene in SCENES.values()))


def corners(scene):
    """The defaults, and every combination of the controls' ends."""
    ends = product(*((control.options[0], control.options[-1]) for control in scene.controls))
    return [scene.defaults, *(dict(zip(scene.defaults, end, strict=True)) for end in ends)]


def slides(name):
    scene = SCENES[name][1]
    return [(values, scene.slide(**values)) for values in corners(scene)]


def bold(slide):
    """The numbers that a takeaway stresses."""
    stressed = " ".join(re.findall(r"\*\*(.+?)\*\*", slide.takeaway))
    return [float(number) for number in re.findall(r"\d+\.?\d*", stressed)]


def takeaway(query):
    place = address.read(dict(parse_qsl(query)))
    return place.scene.slide(**place.values).takeaway


@pytest.mark.parametrize("name", SCENES)
def test_every_corner_has_words_a_table_and_the_same_axes(name):
    ranges = set()
    for _, slide in slides(name):
        words = [slide.takeaway, slide.source, *(a.text for a in slide.figure.layout.annotations)]
        assert not re.search(r"\b(nan|inf|undefined)\b|\de[+-]\d", " ".join(words))
        assert bold(slide) and len(slide.table)
        assert ". " not in slide.takeaway, "A page answers in one sentence."
        axes = [*slide.figure.select_xaxes(), *slide.figure.select_yaxes()]
        ranges.add(tuple(tuple(axis.range) for axis in axes))
    assert len(ranges) == 1


def test_accuracy_takeaway_counts_the_rows_shown():
    for _, slide in slides("accuracy-scores"):
        rows = slide.table
        right, found = 100 * (rows.event == rows.flagged).mean(), (rows.event & rows.flagged).sum()
        assert bold(slide) == pytest.approx([right, found, 50], abs=0.051)


def test_boundaries_takeaway_is_the_closed_form_and_both_rules_are_in_the_picture():
    for values, slide in slides("prevalence-boundaries"):
        assert bold(slide)[0] == pytest.approx(100 * norm.cdf(values["gap"] / 2), abs=0.5)
        assert ("are one" in slide.takeaway) == (values["prevalence"] == 0.5)
        low, high = slide.figure.layout.xaxis.range
        assert all(low < line.x0 < high for line in slide.figure.layout.shapes)


def test_kinds_takeaway_holds():
    for _, slide in slides("prevalence-kinds"):
        marginal_at_half, marginal_at_prevalence, conditional_at_half = bold(slide)
        assert marginal_at_half == 0 and min(marginal_at_prevalence, conditional_at_half) > 80


def test_costs_takeaway_names_the_lowest_point_drawn():
    for _, slide in slides("costs-curve"):
        curve = slide.table
        assert bold(slide) == pytest.approx([curve.q[curve.total.idxmin()]], rel=0.03)
    assert "IR = 49" in takeaway("lesson=costs&miss=49")
    assert "IR" not in takeaway("lesson=costs&miss=49&alarm=2")


def test_no_forest_beats_the_true_rule():
    for _, slide in slides("rebalance-regions"):
        best, *forests = bold(slide)
        assert max(forests) <= best


def test_a_sample_finds_more_at_its_prevalence_than_at_half():
    for values, slide in slides("rebalance-sampling"):
        cells = slide.table
        assert cells.rf_flagged.equals(cells.rfq_flagged) == ("this is BRF" in slide.takeaway)
        assert values["ratio"] == 1 or bold(slide)[0] > bold(slide)[1]


def test_brf_overstates_the_risk_and_rfq_is_nearer():
    for _, slide in slides("rebalance-calibration"):
        prevalence, rfq, brf = bold(slide)
        assert brf - prevalence > abs(rfq - prevalence)


def test_types_takeaway_accounts_for_every_event_and_miss():
    for _, slide in slides("types-plane"):
        assert sum(bold(slide)[:-1]) == 60 + (~slide.table.found_at_prevalence).sum()


def test_ete_takeaways_hold():
    for _, slide in slides("ete-synthetic"):
        ete, smote = bold(slide)
        assert ete < smote / 2
    for _, slide in slides("ete-trees"):
        error, found = bold(slide)
        assert error < 10 and found < 60
    for _, slide in slides("ete-trap"):
        leaky, honest = bold(slide)
        assert leaky > honest + 0.1


def test_luck_takeaway_reads_the_studies_shown():
    for values, slide in slides("luck-fixed") + slides("luck-chance"):
        tuned = slide.table[slide.table.rule == "tuned"].set_index("study")
        this = tuned.loc[values["study"]]
        expected = [this.claimed, this.delivered, tuned.q.min(), tuned.q.max()]
        assert bold(slide) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("name", SCENES)
def test_every_option_survives_its_address(name):
    lesson, scene = SCENES[name]
    for control in scene.controls:
        assert control.default in control.options
        for option in control.options:
            place = Place(lesson, scene, scene.defaults | {control.name: option})
            assert address.read(place.parameters()) == place
    if scene.shortcut:
        moved = Place(lesson, scene, scene.defaults | scene.shortcut.changes(scene.defaults))
        assert address.read(moved.parameters()) == moved != Place(lesson, scene, scene.defaults)


@pytest.mark.parametrize("bad", ["", "nan", "inf", "-1", "1e999", "7.77", "π", "<b>", "1,2"])
def test_a_bad_value_takes_the_default(bad):
    assert address.read(dict.fromkeys(PARAMETERS, bad)).parameters() == {"lesson": "accuracy"}
    for lesson, scene in SCENES.values():
        typed = dict.fromkeys(PARAMETERS, bad) | {"lesson": lesson.key, "view": scene.key}
        assert address.read(typed) == Place(lesson, scene, scene.defaults)


def test_parameters_leave_the_shells_alone():
    assert not PARAMETERS & {"q", "data", "sample"}


def test_the_class_plans_links_are_valid_and_visit_every_picture():
    visited = set()
    for query in re.findall(r"/lessons\?([^\s)`]+)", PLAN):
        typed = dict(parse_qsl(query, strict_parsing=True))
        place = address.read(typed)
        assert place.parameters() == typed
        visited.add(f"{place.lesson.key}-{place.scene.key}")
    assert visited == set(SCENES)


def test_the_class_plan_lists_every_parameter():
    for lesson, scene in SCENES.values():
        row = re.search(rf"^\| `{lesson.key}` \| `{scene.key}` \|(.*)", PLAN, re.MULTILINE)
        assert re.findall(r"`(\w+)`:", row[1]) == list(scene.defaults)


def test_the_class_plans_answers_are_what_the_page_says():
    quotes = re.findall(r'\["([^"]+)"\]\([^?]+\?([^)]+)\)', PLAN)
    assert len(quotes) >= 5
    for words, query in quotes:
        assert words in takeaway(query).replace("**", "")


def test_the_page_leaves_the_visitors_data_and_q_alone(open_app):
    app = open_app("lessons", data="yeast", q="0.1")
    app.button(key="lesson_shortcut").click().run()
    assert any("At q = π̂ = 0.02" in block.value for block in app.markdown)
    visit = app.session_state["visit"]
    assert (visit.sample_key, visit.q) == ("yeast", 0.1) and not app.exception
