"""An Analysis as the arguments of the public functions. What is at its default is left unsaid."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from imbforest_core.api.scripts.code import Name, call
from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import Dataset
from imbforest_core.examples.samples import sample_source
from imbforest_core.examples.shipped import TEST_TABLES
from imbforest_core.examples.simulations import SIMULATIONS, load_simulation
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.options import Keywords, keywords_of
from imbforest_core.reading.columns import Role
from imbforest_core.reading.options import ReadOptions
from imbforest_core.study.analysis import Analysis, DataFile, DataOrigin
from imbforest_core.validation.splits import FoldPlan


def data_lines(origin: DataOrigin, sample: str | None) -> Iterator[str]:
    """They leave a StudyData in `data`. `sample` is the key of the shipped table, if it is one."""
    if sample is None:
        yield call("table = read_table", origin.file.name, **keywords_of(origin.file.reading))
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
        for name, value in keywords_of(replace(test.reading, missing=codes)).items()
        if value != getattr(training, name) and (name, value) != ("encoding", "utf-8")
    }
    return call("test = read_table", test.name, like=Name("table"), **own)


@cache
def _roles_unsaid(sample: str | None) -> Mapping[str, Role]:
    """A simulation states the role of each of its hundreds of columns, as it would be guessed."""
    return load_simulation(sample).choices.roles if sample in SIMULATIONS else {}


def _choices(choices: Choices, unsaid: Mapping[str, Role]) -> Keywords:
    roles = {name: role for name, role in choices.roles.items() if role != unsaid.get(name)}
    return keywords_of(replace(choices, roles=roles))


def model_keywords(dataset: Dataset, analysis: Analysis) -> Keywords:
    """All that the scores depend on."""
    folds = keywords_of(analysis.validation, "folds")
    return {"method": analysis.method} | _settings(dataset, analysis, [analysis.method]) | folds


def comparison_keywords(dataset: Dataset, analysis: Analysis, methods: list[str]) -> Keywords:
    validation = keywords_of(analysis.validation)
    return {"methods": methods} | validation | _settings(dataset, analysis, methods)


def _settings(dataset: Dataset, analysis: Analysis, methods: Iterable[str]) -> Keywords:
    heeded = {"seed"}.union(*(METHODS[key].settings for key in methods))
    return keywords_of(analysis.settings, *heeded, base=Analysis.of(dataset).settings)


def threshold_keywords(analysis: Analysis) -> Keywords:
    return keywords_of(analysis, "rule", "prevalence")


def study_keywords(dataset: Dataset, analysis: Analysis) -> Keywords:
    """All that the model and its report depend on."""
    if analysis.existing_score and analysis.existing_score.is_reversed is None:
        analysis = replace(analysis, existing_score=None)
    model = model_keywords(dataset, analysis)
    if analysis.tried:
        model |= _settings(dataset, analysis, analysis.tried) | keywords_of(analysis.validation)
    rest = replace(analysis, settings=ModelSettings(), validation=FoldPlan(), compared=None)
    return model | keywords_of(rest)
