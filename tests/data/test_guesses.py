"""Spellings and codes in an outcome, and guesses that must not be silent."""

import numpy as np
import pytest

from imbforest_core.data.guesses import passed_over
from imbforest_core.errors import DataError


def labelled(clean, events, others):
    return clean.assign(
        y=np.where(clean.y == "died", np.resize(events, 200), np.resize(others, 200))
    )


@pytest.mark.parametrize(
    ("events", "others"),
    [
        (["Y", "yes", "yes"], ["N", "no", "no"]),
        (["1", "yes", "yes"], ["no"]),
        (["dead", "died", "died"], ["alive"]),
        (["decede", "décédé", "décédé"], ["vivant"]),
    ],
)
def test_spellings_are_joined(events, others, clean, load):
    frame = labelled(clean, events, others)
    guessed = load(frame)
    assert guessed.y.tolist() == (clean.y == "died").tolist()
    assert len(guessed.labels.cat.categories) == 2 and "(25 rows)" in guessed.preparation[0]
    assert load(frame, event=events[0]).events == 25
    assert load(frame, event=events[1], overruled=("spellings",)).events == 16
    joined = load(frame[:100], test=frame[100:], events=tuple(events))
    assert [*joined.y, *joined.test.y] == (clean.y == "died").tolist()
    assert not any("outcome" in warning for warning in joined.warnings)


@pytest.mark.parametrize("event", ["EXİTUS", "exitus", "Exıtus"])
def test_turkish_letter_case(event, clean, load):
    dataset = load(labelled(clean, ["EXİTUS", "exitus", "Exitus"], ["HAYIR", "hayır"]), event=event)
    assert (dataset.events, len(dataset.labels.cat.categories)) == (25, 2)


@pytest.mark.parametrize("code", ["-99", "999", "9"])
def test_a_code_for_missing_is_never_guessed_as_the_event(code, clean, load):
    frame = labelled(clean, ["1"], ["0"])
    frame.loc[[0, 1, 2, 4, 5], "y"], frame.loc[:5, "age"] = code, 9999
    dataset = load(frame)
    assert (dataset.event, dataset.events) == ("1", 25)
    assert dataset.rows == 195 and dataset.X.age.max() < 90 and dataset.warnings == ()
    assert load(frame, overruled=("unknown",)).event == "1"
    assert load(frame, event=code).events == 5


def test_a_code_beside_one_class_is_no_outcome(clean, load):
    with pytest.raises(DataError, match="only one class besides “-99”"):
        load(labelled(clean, ["-99"], ["0"]))


def test_an_outcome_without_events_is_not_passed_over_in_silence(clean, load, table):
    frame = clean.drop(columns="y").assign(died="no")
    with pytest.raises(DataError, match="“died” looks like the outcome, but it says only “no”"):
        load(frame.drop(columns="ward"), outcome=None)
    assert "“died”" in passed_over(table(frame), load(frame, outcome=None).outcome)


def test_a_class_that_only_the_test_file_has(clean, load):
    test = clean.assign(dose=clean.dose + 1, y=clean.y.mask(clean.index < 3, "ill"))
    said = r"“ill” \(3 rows\) of “y” occurs only in.*by declaring “ill” as missing"
    with pytest.raises(DataError, match=said):
        load(clean, test=test)
    assert load(clean, test=test, where=("y!=ill",)).test.rows == 197
    several = load(clean.assign(y=clean.y.mask(clean.index < 3, "frail")), test=test, event="died")
    assert "“ill” (3 rows) of “y” is not in the training data" in several.warnings[-1]


def test_a_test_file_may_spell_a_class_otherwise_or_not_know_it(clean, load):
    test = labelled(clean.assign(dose=clean.dose + 1), ["dead", "died"], ["living"])
    test.loc[:2, "y"] = "unknown"
    found = load(clean, test=test).test
    assert found.y.tolist() == (clean.y == "died")[3:].tolist()
