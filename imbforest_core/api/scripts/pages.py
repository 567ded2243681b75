"""The script for each page that shows an Analysis."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import imbforest_core
from imbforest_core.api.scripts import choices
from imbforest_core.api.scripts.code import WIDTH, Name, call, comment, literal
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.matching import Overrules
from imbforest_core.models.methods import METHODS, check_methods, check_savable_method
from imbforest_core.options import keywords_of
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.examining import FileQuestions

Lines = Iterator[str]

_DATA = Name("data")


@dataclass(frozen=True)
class Screen:
    """An Analysis, and the few things on a page that are no part of it."""

    dataset: Dataset
    analysis: Analysis
    sample: str | None = None
    """The key of the shipped table that the data came from."""
    compared: tuple[str, ...] = ()
    is_fair: bool = True
    model_file: str | None = None
    """The saved model that Predict uses in place of the Analysis's."""
    patient: Mapping[str, float | str | None] = field(default_factory=dict)
    blanks_unknown: bool = True
    new_file: str | None = None
    """The file that Predict scores, in place of one patient."""
    sheet: str | None = None
    outcome: str | None = None
    """That file's column of outcomes, if it has another name than in training."""
    events: tuple[str, ...] = ()
    can_validate: bool = False
    questions: FileQuestions = field(default_factory=FileQuestions)
    overrules: Overrules = field(default_factory=Overrules)
    """What the user has said of that patient or file."""
    has_training_table: bool = False
    """`dataset` is from the table that `model_file` was fitted on."""


def _data(screen: Screen) -> Lines:
    for sentence in screen.dataset.preparation:
        yield comment(sentence)
    yield from choices.data_lines(screen.analysis.data, screen.sample)
    yield ""


def _fitting(start: str, screen: Screen) -> str:
    model = choices.model_keywords(screen.dataset, screen.analysis)
    return call(start, _DATA, **model, **choices.threshold_keywords(screen.analysis))


def _figure(name: str, source: str) -> str:
    return f"{name} = {source}\n# {name}.show() draws it."


def _data_page(screen: Screen) -> Lines:
    yield from _data(screen)
    yield "print(data)\nprint(data.flow)\nprint(data.columns.to_string())"


def _taxonomy_page(screen: Screen) -> Lines:
    yield from _data(screen)
    rows = "data.X, data.y, pos_label=True" + ", groups=data.groups" * bool(
        screen.dataset.groups is not None
    )
    yield f"events = minority_taxonomy({rows})"
    yield _fitting("result = evaluate_method", screen)
    yield 'events["found"] = result.held_out["flagged"]'
    yield 'by_type = events.groupby("type", observed=False)["found"]'
    yield 'print(by_type.agg(events="size", found="sum"))\n'
    yield _figure("figure", f"plot_taxonomy({rows})")


def _threshold_page(screen: Screen) -> Lines:
    yield from _data(screen)
    yield _fitting("result = evaluate_method", screen)
    weights, prevalence = "", "data.y.mean()"
    if screen.dataset.weighting:
        weights = ', sample_weight=result.held_out["weight"]'
        prevalence = "data.sample_weight[data.y].sum() / data.sample_weight.sum()"
    yield f"""y, scores = result.held_out["event"], result.held_out["score"]
curve = threshold_curve(y, scores, pos_label=True{weights})
marks = {{
    "Your q": result.threshold,
    "Prevalence": {prevalence},"""
    yield """    "Peak": curve["q"][curve["g_mean"].idxmax()],
    "Usual": 0.5,
}
for name, q in marks.items():
    at = curve[curve["q"] >= q].iloc[0]
    print(
        f"{name}: q = {q:.4g}, G-mean {at.g_mean:.3f}, "
        f"sensitivity {at.tpr:.1%}, specificity {at.tnr:.1%}"
    )"""
    if screen.dataset.test is not None:
        yield "print(result.test)"
    yield ""
    yield _figure(
        "figure", f"plot_threshold(y, scores, q=result.threshold, pos_label=True{weights})"
    )


def _compare_page(screen: Screen) -> Lines:
    yield from _data(screen)
    check_methods(screen.compared)
    keywords = choices.comparison_keywords(screen.dataset, screen.analysis, list(screen.compared))
    thresholds = "fair" if screen.is_fair else "published"
    yield call("comparison = compare_methods", _DATA, **keywords, thresholds=thresholds)
    yield 'print(comparison.round(4).T.to_string())\nprint(comparison.attrs["verdict"])\n'
    yield _figure("figure", "plot_comparison(comparison)")


def _variables_page(screen: Screen) -> Lines:
    yield from _data(screen)
    model = choices.model_keywords(screen.dataset, screen.analysis)
    yield call("result = evaluate_method", _DATA, **model)
    yield "ranking = result.importance()\nprint(ranking.to_string())"
    if METHODS[screen.analysis.method].has_odds_ratios:
        yield "print(result.odds_ratios().to_string())"


def _what_if_page(screen: Screen) -> Lines:
    dataset, analysis = screen.dataset, screen.analysis
    yield from _data(screen)
    keywords, is_savable = (
        choices.study_keywords(dataset, analysis),
        METHODS[analysis.method].savable,
    )
    if is_savable:
        yield call("model = fit_model", _DATA, **keywords)
        yield "result = model.evaluation"
    else:
        yield call("result = evaluate_method", _DATA, **keywords)
    yield "print(result)\nprint(result.performance)"
    parts = {
        "existing_score": "existing_score" in keywords,
        "test": dataset.test is not None,
        "sites.T.to_string()": dataset.sites is not None,
    }
    yield from (f"print(result.{part})" for part, is_there in parts.items() if is_there)
    yield "\n# To keep it:"
    if is_savable:
        yield '# model.save("model.imbforest")'
        yield '# model.calculator("calculator.html")'
    yield '# result.report("report.html")'


def _predict_page(screen: Screen) -> Lines:
    if screen.model_file is None:
        check_savable_method(screen.analysis.method)
        yield from _data(screen)
        yield _fitting("model = fit_model", screen)
    else:
        yield call("model = load_model", screen.model_file)
    yield "print(model)\n"
    yield from _patient(screen) if screen.new_file is None else _new_file(screen)


def _patient(screen: Screen) -> Lines:
    given = {name: value for name, value in screen.patient.items() if value is not None}
    blanks = ", blanks_unknown=True" * screen.blanks_unknown
    blanks += "".join(f", {k}={literal(v)}" for k, v in _overrules(screen).items())
    yield f"known = {literal(given, room=WIDTH - len('known = '))}"
    yield "patient = pd.DataFrame([known], columns=model.predictors)"
    yield f"scored = model(patient{blanks})\nprint(scored)"
    if screen.model_file is None:
        yield f"print(model.explain(patient{blanks}).iloc[0])"
    else:  # A file of the first release cannot explain.
        yield f"# model.explain(patient{blanks}) says why."


def _new_file(screen: Screen) -> Lines:
    sheet = {} if screen.sheet is None else {"sheet": screen.sheet}
    yield call("patients = read_table", screen.new_file, like=Name("model"), **sheet)
    overrules = _overrules(screen)
    yield call("scored = model", Name("patients"), **overrules)
    yield "print(scored)"
    if not screen.can_validate:
        return
    outcomes = [] if screen.outcome is None else [Name(f"patients[{literal(screen.outcome)}]")]
    if screen.events:
        overrules["pos_label"] = screen.events
    if screen.model_file is not None and screen.has_training_table:
        yield (
            call("training = read_table", screen.dataset.name, like=Name("model"))
            if screen.sample is None
            else call("training = read_sample", screen.sample)
        )
        overrules["training"] = Name("training")
    yield call("validation = model.validate", Name("patients"), *outcomes, **overrules)
    yield "print(validation)"
    if asked := keywords_of(screen.questions):
        yield call("appraisal = model.appraise", Name("patients"), *outcomes, **overrules, **asked)
        yield "print(appraisal.subgroups.to_string())\nprint(appraisal.rivals.to_string())"


def _overrules(screen: Screen) -> dict[str, object]:
    given = {"units": screen.overrules.units, "overrule": screen.overrules.overruled}
    return {name: value for name, value in given.items() if value}


@dataclass(frozen=True)
class _Page:
    gives: str
    lines: Callable[[Screen], Lines]


PAGES = {
    "Data": _Page("the rows, the outcome and the columns' roles", _data_page),
    "Taxonomy": _Page("the events by type, and those found", _taxonomy_page),
    "Threshold": _Page("this table's rates at every threshold", _threshold_page),
    "Compare": _Page("each method's figures, and the verdict", _compare_page),
    "Variables": _Page("the columns by importance", _variables_page),
    "What-if": _Page("what the threshold does to patients", _what_if_page),
    "Predict": _Page("the model, and the risks that it gives", _predict_page),
}


def script_for(page: str, screen: Screen) -> str:
    """`page` is a key of PAGES."""
    body = "\n".join(PAGES[page].lines(screen))
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    names = sorted(used & set(dir(imbforest_core)))
    imports = f"from imbforest_core import {', '.join(names)}"
    if len(imports) > WIDTH:
        imports = call("from imbforest_core import ", *map(Name, names))
    heading = f"# ImbForest {imbforest_core.__version__}, {page}: {PAGES[page].gives}."
    return "\n".join([heading, *["import pandas as pd\n"] * ("pd" in used), imports, "", body, ""])
