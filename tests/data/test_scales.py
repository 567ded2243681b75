"""Units, codes and wild values in a test or scored file, judged against the training rows."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.matching import Overrules, match_table
from imbforest_core.data.scales import Span, doubt_about_scale, evident_codes, spans_of
from imbforest_core.data.units import conversion
from imbforest_core.errors import QuestionError, SettingError

LABS = {
    "creatinine": lambda rng, n: rng.lognormal(0, 0.35, n).round(2),
    "glucose": lambda rng, n: rng.lognormal(4.7, 0.3, n).round(),
    "age": lambda rng, n: rng.integers(18, 96, n) * 1.0,
    "dose": lambda rng, n: rng.lognormal(2, 0.5, n).round(1) * (rng.random(n) < 0.6),
}


@pytest.mark.parametrize(
    ("stated", "wanted", "value", "converted"),
    [
        ("g/dL", "g/L", 13.5, 135),
        ("ng/mL", "µg/L", 7, 7),
        ("mmol/l", "umol/L", 0.08, 80),
        ("lb", "kg", 100, 45.359237),
        ("°F", "°C", 212, 100),
        ("months", "years", 18, 1.5),
        ("mL/min", "L/h", 1000, 60),
        ("‰", "%", 25, 2.5),
    ],
)
def test_units_convert_both_ways(stated, wanted, value, converted):
    assert conversion(stated, wanted)(np.array([value])) == pytest.approx(converted)
    assert conversion(wanted, stated)(np.array([converted])) == pytest.approx(value)


@pytest.mark.parametrize("draw", LABS.values(), ids=list(LABS))
def test_other_units_raise_a_doubt_and_sicker_patients_do_not(draw):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        span, new = Span.of(draw(rng, 800)), draw(rng, 200)
        for same in new, new[:1], new[:5], new * 1.5, np.sort(new)[-20:], np.sort(new)[:20]:
            assert not doubt_about_scale(same, span) and not evident_codes(same, same, span)
        for factor in 18, 88.4, 1000, 1 / 18, 0.01:
            assert doubt_about_scale(new * factor, span)
        assert doubt_about_scale(np.append(new, new[:60] * 88.4), span)


@pytest.mark.parametrize(
    ("training", "values", "codes"),
    [
        ([18, 95], [999], [999]),
        ([18, 95], [99], []),
        ([18, 95], [-1, 40, -99], [-99, -1]),
        ([0, 1], [9], [9]),
        ([0.3, 1, 4], [9], []),
        ([0.3, 1, 4], [99, 80, 120], []),
        ([-30, 30], [-9, -999], [-999]),
        ([0, 5, 30], [-7, -8, -12], []),
    ],
)
def test_a_code_is_evident_only_far_from_all_other_values(training, values, codes):
    values = np.array(values, float)
    assert evident_codes(values, values, Span.of(np.array(training, float))) == codes


@pytest.fixture
def match(load, table):
    def matched(training, new, *units):
        y = np.resize(["a", "a", "b"], 60)
        dataset = load(pd.DataFrame({"x": np.resize(training, 60), "y": y}), roles={"x": "numeric"})
        file = table(pd.DataFrame({"x": new, "z": 1}))
        found = match_table(
            dataset.schema, file, spans=spans_of(dataset.X), overrules=Overrules(units)
        )
        return found.X.x.tolist()

    return matched


def test_zeros_that_became_a_limit_of_detection_raise_no_doubt():
    troponin = np.resize([0, 0, 0, 0.5, 0.8], 200)
    assert not doubt_about_scale(np.maximum(troponin, 0.01), Span.of(troponin))


def test_a_percentage_takes_the_training_columns_scale(match):
    assert match([0.1, 0.5], ["57%", "0.2", "99%"]) == [0.57, 0.2, 0.99]
    assert match([10, 50], ["57%"]) == match(["10%", "50%"], ["57%"]) == [57]
    with pytest.raises(QuestionError):
        match(["10%", "50%"], [0.57])


def test_units_that_need_a_molar_mass_are_asked_about_whatever_the_values(match):
    with pytest.raises(QuestionError, match="in “mmol/L”, and in training in “mg/dL”"):
        match(["5 mg/dL", "20 mg/dL"], ["6 mmol/L"])
    assert match(["5 mg/dL", "20 mg/dL"], ["6 mmol/L"], "x=2.8") == [16.8]


def test_a_yes_or_no_that_is_coded_otherwise_is_asked_about(match):
    with pytest.raises(QuestionError, match="only “0” and “1”"):
        match([0, 1], [1, 2] * 10)


def test_a_factor_that_does_not_help_is_asked_about_again(match):
    with pytest.raises(QuestionError, match="even after your factor"):
        match([0.8, 1.2], [85], "x=2")


@pytest.mark.parametrize("answer", ["x=0", "x=1/0", "x=FACTOR", "x", "z=2", "=2"])
def test_an_answer_that_says_nothing_is_refused(match, answer):
    with pytest.raises(SettingError):
        match([0.8, 1.2], [1], answer)
