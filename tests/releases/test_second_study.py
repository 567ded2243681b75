"""A study that was saved in format version 1 opens whole, and unchanged."""

import json
from dataclasses import asdict
from pathlib import Path

from imbforest_core.reading.read import read_path
from imbforest_core.study.file import read_study_path
from imbforest_core.study.opening import resume

SECOND = Path(__file__).parent / "second"


def test_a_version_1_study_gives_its_cohort_and_every_choice():
    path = SECOND / "registry.study.json"
    study = read_study_path(path)
    resumed = resume(study, read_path(SECOND / "registry.csv", study.analysis.data.file.reading))
    dataset = resumed.dataset
    assert (dataset.rows, dataset.events, dataset.test.rows) == (402, 59, 95)
    (said,) = resumed.changes
    assert "now weighted to stand for them" in said
    stored = json.loads(path.read_text("utf-8"))["analysis"]
    kept = json.loads(json.dumps(asdict(resumed.analysis)))
    kept["existing_score"]["higher_is_event"] = not kept["existing_score"]["is_reversed"]
    assert holds(kept, stored)


def holds(now, then):
    """Whether `now` has all that `then` had, whatever fields it has gained."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    return now == then
