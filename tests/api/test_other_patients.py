"""Patients whose file is coded, ordered or typed otherwise than the training table."""

import numpy as np
import pandas as pd
import pytest

from imbforest_core import decision_curve, fit_model, load_model
from imbforest_core.cli import main
from imbforest_core.errors import DataError
from tests.study.registry import dataset_of, registry

pytestmark = pytest.mark.filterwarnings("ignore:It could not be checked")
TRAINING, NEW = registry(), registry(seed=1)
INPUTS = ["age", "lactate", "unit"]
FOLLOW_UP = ["--outcome", "status", "--event", "dead", "--time", "days", "--horizon", "365"]


@pytest.fixture(scope="module")
def model():
    return fit_model(TRAINING[INPUTS], TRAINING.died, "logistic")


def written(frame, path):
    frame.to_csv(path, index=False)
    return str(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_naming_the_event_keeps_the_horizon(tmp_path):
    path = written(TRAINING[[*INPUTS, "days", "status"]], tmp_path / "t.csv")
    assert main(["fit", path, *FOLLOW_UP, "--method", "logistic", "-o", f"{tmp_path}/m"]) == 0
    followed, is_dead = load_model(tmp_path / "m"), NEW.status == "dead"
    found = followed.validate(NEW.assign(status=is_dead.astype(int)), pos_label=1)
    assert found["events"] == (is_dead & (NEW.days <= 365)).sum() < is_dead.sum()
    assert found["rows"] == (is_dead | (NEW.days >= 365)).sum()
    assert found.equals(followed.validate(NEW))


def test_several_labels_can_be_the_event_and_one_spelling_stands_for_all(model, tmp_path, capsys):
    spelt = NEW.assign(died=NEW.died.mask((NEW.died == "yes") & (NEW.index % 2 == 0), "Y"))
    model.save(tmp_path / "m")
    command = ["validate", f"{tmp_path}/m", written(spelt, tmp_path / "new.csv"), "--json"]
    assert main([*command, "--event", "yes", "--event", "Y"]) == 0
    assert f'"events": {(NEW.died == "yes").sum()},' in capsys.readouterr().out
    assert main([*command, "--event", "Y"]) == 0
    assert f'"events": {(NEW.died == "yes").sum()},' in capsys.readouterr().out


def test_outcomes_in_another_order_are_not_matched_unawares(model):
    with pytest.raises(DataError, match="same index in different orders"):
        model.validate(NEW[INPUTS].sort_values("age"), NEW.died)
    risks = pd.Series(np.linspace(0.9, 0.1, len(NEW)))
    with pytest.warns(UserWarning) as said:
        decision_curve(NEW.died == "yes", risks.sort_values(), [0.1])
    assert "one index in two orders" in str(said[0].message)


def test_a_duration_is_days_whatever_its_ticks():
    def with_stay(frame, unit):
        stay = pd.to_timedelta(frame.age, "D").astype(f"timedelta64[{unit}]")
        return pd.DataFrame({"stay": stay, "lactate": frame.lactate})

    timed = fit_model(with_stay(TRAINING, "ns"), TRAINING.died, "logistic")
    in_days = with_stay(TRAINING, "s").assign(stay=TRAINING.age)
    assert timed(with_stay(TRAINING, "us")).equals(timed(in_days))


def test_a_test_files_own_codes_for_missing_are_named():
    coded = NEW.assign(lactate=NEW.lactate.mask(NEW.index % 20 == 0, -99))
    assert "“-99” in 30 cells was read as missing" in " ".join(dataset_of(TRAINING, coded).warnings)
    assert "like a code" not in " ".join(dataset_of(TRAINING, NEW).warnings)


def test_a_follow_up_time_that_is_only_a_limit_is_named(tmp_path, capsys):
    days = TRAINING.days.astype(str).mask(TRAINING.days > 365, ">365")
    assert (
        main(["describe", written(TRAINING.assign(days=days), tmp_path / "t.csv"), *FOLLOW_UP]) == 0
    )
    assert "The follow-up time “days”:" in capsys.readouterr().err


def test_not_knowing_is_never_guessed_as_the_event():
    unsure = TRAINING.assign(died=TRAINING.died.mask(TRAINING.index < 5, "Don’t know"))
    assert dataset_of(unsure, events=()).event == "yes"


def test_a_condition_says_when_it_joins_two_codes():
    coded = TRAINING.assign(icd=np.resize(["250.1", "250.10", "401.9"], len(TRAINING)))
    said = " ".join(dataset_of(coded, where=("icd=250.10",)).warnings)
    assert "“250.1” and “250.10” were matched as numbers" in said
