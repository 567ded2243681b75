"""A sample's choices as the parameters of an address, and back. The names are the flags' own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import Dataset
from imbforest_core.errors import ImbForestError
from imbforest_core.options import (
    Keywords,
    Option,
    Switch,
    as_texts,
    edited,
    keywords_of,
    options_of,
)
from imbforest_core.study.analysis import Analysis
from pages.shell import sources, state, view

Parameters = dict[str, Sequence[str]]

UPLOAD = "upload"
_NEVER = {"--note", "--compare-with", "--no-subsampling"}
"""What someone typed does not belong in a browser's history, and the rest are no choices here."""
_OPTIONS = {
    option.flag.removeprefix("--"): option
    for holder in (Choices, Analysis)
    for option in options_of(holder)
    if option.flag not in _NEVER
}


def _typed(option: Option, value: object) -> Sequence[str]:
    if isinstance(option.kind, Switch):
        return ["yes"]
    texts = as_texts(value)
    return texts if option.kind.is_repeated else [",".join(texts)]


def _given(asked: Parameters) -> Keywords:
    given: Keywords = {}
    for name in asked.keys() & _OPTIONS.keys():
        option, kind = _OPTIONS[name], _OPTIONS[name].kind
        if isinstance(kind, Switch):
            given[option.keyword] = kind.when_given
        else:
            values = [kind.parse(name, typed) for typed in asked[name]]
            given[option.keyword] = values if kind.is_repeated else values[-1]
    return given


def _name_of(option: Option) -> str:
    return option.flag.removeprefix("--")


def of_visit(visit: state.Visit) -> tuple[Parameters, bool]:
    """What anyone can follow, and whether that gives them every choice."""
    if (key := visit.sample_key) is None or key not in state.SHIPPED:
        return {"data": [UPLOAD]}, False
    shipped, dataset, analysis = state.load_shipped(key), visit.dataset, visit.analysis
    keywords = keywords_of(analysis, base=Analysis.of(shipped))
    keywords |= keywords_of(dataset.choices, base=shipped.choices)
    usual = keywords_of(shipped.choices)
    parameters: Parameters = {"data": [key]}
    for name, option in _OPTIONS.items():
        value = keywords.get(option.keyword)
        if value is None and option.keyword in keywords:
            value = option.kind.none or None
        if not (value is None or isinstance(value, Mapping) or value == usual.get(option.keyword)):
            parameters[name] = _typed(option, value)
    is_whole = False
    with suppress(ImbForestError):  # Such as an empty list of methods.
        given = _given(parameters)
        origin = replace(Analysis.of(shipped).data, choices=edited(shipped.choices, given))
        followed = edited(replace(Analysis.of(shipped), data=origin), given)
        is_whole = followed == replace(analysis, tried=()) and visit.stale is None
    shown = {name: x for name, x in visit.view.items() if not name.startswith(view.OF_A_FILE)}
    return parameters | shown, is_whole


def follow(key: str, asked: Parameters) -> state.Visit:
    """The sample `key` with the choices that were `asked` for. It raises if one cannot be made."""
    dataset, given = state.load_shipped(key), _given(asked)
    source = sources.adopt(dataset, key)
    if (choices := edited(dataset.choices, given, _name_of)) != dataset.choices:
        dataset = _built(source, choices)
        source = source.revised(choices=choices, dataset=dataset)
    visit = state.Visit.of(dataset, key)
    visit.analysis = visit.analysis.with_options(dataset, given, _name_of)
    visit.view = {name: tuple(texts) for name, texts in asked.items() if view.is_a_name(name)}
    visit.source = source
    return visit


def _built(source: sources.Source, choices: Choices) -> Dataset:
    return build_dataset(source.tables["file"], choices, source.tables.get("test"))
