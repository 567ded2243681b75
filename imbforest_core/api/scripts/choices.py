"""An Analysis as the arguments of the public functions. What is at its default is left unsaid."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from imbforest_core.api.scripts.code import Name, call
from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import Dataset
from imbforest_core.examples.samples import sample_source
from imbforest_core.examples.shipped import TEST_TABLES
from imbforest_core.examples.simulations import SIMULATIONS, load_simulation
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.columns import Role
from imbforest_core.reading.options import ReadOptions
from imbforest_core.study.analysis import Analysis, DataFile, DataOrigin, usual_majority_ratio
from imbforest_core.validation.splits import Protocol

Keywords = dict[str, Any]

_SETTING_KEYWORDS = {"trees": "n_estimators", "seed": "random_state"}


def data_lines(origin: DataOrigin, sample: str | None) -> Iterator[str]:
    """They leave a StudyData in `data`. `sample` is the key of the shipped table, if it is one."""
    if sample is None:
        yield call("table = read_table", origin.file.name, **_reading(origin.file.reading))
    else:
        yield call("table = read_sample", sample)
    keywords = _choices(origin.choices, _roles_unsaid(sample))
    if origin.test is not None:
        yield _test_line(origin.test, origin.file.reading, sample)
        keywords["test"] = Name("test")
    yield call("data = StudyData", Name("table"), **keywords)


def _test_line(test: DataFile, training: ReadOptions, sample: str | None) -> str:
    shipped = sample_source(sample)[2] if sample in TEST_TABLES else None
    if sample is not None and shipped is not None and shipped.digest == test.sha256:
        return call("test = read_sample", TEST_TABLES[sample])
    codes = tuple(code for code in test.reading.missing if code not in training.missing)
    own = {
        name: value
        for name, value in _reading(replace(test.reading, missing=codes)).items()
        if value != getattr(training, name) and (name, value) != ("encoding", "utf-8")
    }
    return call("test = read_table", test.name, like=Name("table"), **own)


def _reading(options: ReadOptions) -> Keywords:
    codes: dict[str | None, list[str]] = {}
    for code in options.missing:
        codes.setdefault(code.column, []).append(code.value)
    # In a list, a code with "=" in it would be taken for a column and its code.
    is_plain = set(codes) == {None} and "=" not in "".join(codes[None])
    return _said(asdict(options) | {"missing": codes[None] if is_plain else codes})


@cache
def _roles_unsaid(sample: str | None) -> Mapping[str, Role]:
    """A simulation states the role of each of its hundreds of columns, as it would be guessed."""
    return load_simulation(sample).choices.roles if sample in SIMULATIONS else {}


def _choices(choices: Choices, unsaid: Mapping[str, Role]) -> Keywords:
    def with_role(role: Role) -> list[str]:
        return [name for name, own in choices.roles.items() if own == role != unsaid.get(name)]

    return _said(
        {
            "outcome": choices.outcome,
            "event": choices.events[0] if len(choices.events) == 1 else choices.events,
            "no_outcome": choices.left_out,
            "all_classes": choices.all_classes or None,
            **(asdict(choices.follow_up) if choices.follow_up else {}),
            "where": choices.where,
            "group": choices.group,
            "split_by": choices.split_by,
            "hold_out": choices.hold_out,
            "ignore": with_role("ignored"),
            "numeric": with_role("numeric"),
            "categorical": with_role("categorical"),
            "merge": choices.merged_levels,
            "merge_case": choices.merge_case,
            "overrule": choices.overruled,
            "units": choices.units,
        }
    )


def model_keywords(dataset: Dataset, analysis: Analysis) -> Keywords:
    """All that the scores depend on."""
    return {"method": analysis.method} | _shared(dataset, analysis, [analysis.method])


def comparison_keywords(dataset: Dataset, analysis: Analysis, methods: list[str]) -> Keywords:
    validation = _changed(analysis.validation, Protocol())
    return {"methods": methods} | validation | _shared(dataset, analysis, methods)


def _shared(dataset: Dataset, analysis: Analysis, methods: list[str]) -> Keywords:
    settings = _changed(analysis.settings, ModelSettings())
    if usual_majority_ratio(dataset) is not None:
        settings["majority_ratio"] = analysis.settings.majority_ratio
    heeded = {"seed"}.union(*(METHODS[key].settings for key in methods))
    keywords = {_SETTING_KEYWORDS.get(k, k): value for k, value in settings.items() if k in heeded}
    folds = analysis.validation.folds
    return keywords if folds == Protocol.folds else keywords | {"folds": folds}


def threshold_keywords(analysis: Analysis) -> Keywords:
    return analysis.rule.keywords | _said({"prevalence": analysis.prevalence})


def report_keywords(analysis: Analysis) -> Keywords:
    keywords: Keywords = {"subgroups": analysis.subgroups, "note": analysis.notes or None}
    if (score := analysis.existing_score) and score.higher_is_event is not None:
        keywords |= {
            "existing_score": score.column,
            "existing_cut_off": score.cut_off,
            "existing_is_reversed": not score.higher_is_event or None,
        }
    return _said(keywords)


def _changed(values: Any, defaults: Any) -> Keywords:
    return {name: value for name, value in vars(values).items() if value != vars(defaults)[name]}


def _said(keywords: Keywords) -> Keywords:
    return {name: value for name, value in keywords.items() if value not in (None, (), [], {})}
