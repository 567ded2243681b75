"""Beginning a study from options, or from a saved one whose table may have changed since."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.data.cohort.follow_up import ReachError
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.revising import still_applying
from imbforest_core.errors import DataError
from imbforest_core.models.methods import METHODS
from imbforest_core.options import Spelling, by_keyword, edited
from imbforest_core.reading.table import Table
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import SavedStudy, TableOutline
from imbforest_core.study.migrating import with_pins_from_1
from imbforest_core.study.study import Study
from imbforest_core.text import counted, joined, listed, quoted


def begin(
    table: Table,
    test: Table | None,
    given: Mapping[str, Any],
    spell: Spelling = by_keyword,
    saved: SavedStudy | None = None,
) -> Study:
    """The study that the options `given` make of the defaults, or of the choices in `saved`."""
    if saved is None:
        dataset = build_dataset(table, edited(Choices(), given, spell), test)
        study = Study(dataset, Analysis.of(dataset))
    else:
        origin = saved.analysis.data
        chosen = replace(origin, choices=edited(origin.choices, given, spell))
        study = resume(replace(saved, analysis=replace(saved.analysis, data=chosen)), table, test)
        # The dataset restates conditions as the study did, however they were typed.
        dropped = [x for x in origin.choices.where if x not in study.dataset.choices.where]
        if dropped and "where" in given:
            said = f"--where replaces the study's conditions, so {listed(dropped)} was not applied."
            study.changes = (said, *study.changes)
    study.analysis = study.analysis.with_options(study.dataset, given, spell)
    return study


def about_subsampling(
    study: Study, methods: Iterable[str], given: Container[str], undo: str
) -> str:
    """Empty unless any of `methods` subsamples, though that was not among the options `given`."""
    settings = study.analysis.settings
    if "majority_ratio" in given or not any(
        METHODS[k].heeded(settings).majority_ratio for k in methods
    ):
        return ""
    return (
        f"To save time, each tree draws {settings.majority_ratio:g} other rows per event. "
        f"{undo} draws from them all."
    )


def resume(study: SavedStudy, table: Table, test: Table | None = None) -> Study:
    """Make every choice of `study` that still applies, and say what has changed."""
    origin = study.analysis.data
    _check_it_is_for(study, table)
    choices, dropped = still_applying(origin.choices, table)
    # Without its event the study is another question, which must not be answered in its place.
    choices = replace(choices, events=choices.events or origin.choices.events)
    new = [name for name in table.cells if name not in study.table.columns]
    choices = replace(choices, roles={**dict.fromkeys(new, "ignored"), **choices.roles})
    try:
        dataset = build_dataset(table, choices, test)
    except ReachError:
        if study.version > 1:
            raise
        # Version 1 took any horizon. Another would be another question, so this one is kept.
        choices = replace(choices, overruled=(*choices.overruled, "reach"))
        dataset = build_dataset(table, choices, test)
    analysis = study.analysis.on(dataset)
    if study.version == 1:
        analysis = with_pins_from_1(analysis, dataset)
    if study.analysis.existing_score and not analysis.existing_score:
        dropped += ("the existing score",)
    changes = [*_table_changes(study, dataset, new), *_test_changes(study, test)]
    if study.version == 1 and (dataset.weighting or (dataset.test and dataset.test.weighting)):
        changes.append(
            "The figures differ from those that the study was saved with. Patients who were lost "
            "before the horizon used to be dropped, which made every risk too high. The others "
            "are now weighted to stand for them."
            + " Its assumed prevalence may no longer be needed."
            * bool(analysis.prevalence)
        )
    if dropped:
        changes.append(
            f"Dropped, since the table no longer has what they name: {joined(dropped, 10)}."
        )
    return Study(dataset, analysis, changes=tuple(changes))


def _check_it_is_for(study: SavedStudy, table: Table) -> None:
    choices, before = study.analysis.data.choices, study.table.columns
    times = (choices.follow_up.time, choices.follow_up.start) if choices.follow_up else ()
    needed = list(filter(None, [choices.outcome, *times, choices.weight]))
    lacking = [name for name in needed if name not in table.cells]
    if not lacking and 2 * len(before.keys() & table.cells.keys()) <= len(before):
        lacking = [name for name in before if name not in table.cells]
    if lacking:
        raise DataError(
            f"The study is for another table: it was made on "
            f"{quoted(study.analysis.data.file.name)}, and {quoted(table.name)} lacks "
            f"{listed(lacking)}. Give that table, or a newer export of it."
        )


def _table_changes(study: SavedStudy, dataset: Dataset, new: list[str]) -> Iterator[str]:
    if dataset.file_digest == study.analysis.data.file.sha256:
        return
    then, now = study.table, TableOutline.of(dataset)
    found = []
    if (then.rows, then.events) != (now.rows, now.events):
        found.append(
            f"It had {counted(then.rows, 'row')} with {counted(then.events, 'event')} to analyse, "
            f"and now has {now.rows:,} with {now.events:,}."
        )
    changed = [name for name, was in then.columns.items() if now.columns.get(name, was) != was]
    if changed and then.rows == now.rows:
        found.append(f"Values have changed in {listed(changed)}.")
    if gone := [name for name in then.columns if name not in now.columns]:
        found.append(f"It no longer has {listed(gone)}.")
    if new:
        found.append(f"It now also has {listed(new)}, which the model does not use.")
    same = "Each column of the rows analysed holds the same values, though their order may differ."
    yield f"The table is not the very file that the study was saved with. {' '.join(found) or same}"


def _test_changes(study: SavedStudy, test: Table | None) -> Iterator[str]:
    if (then := study.analysis.data.test) is None:
        return
    if test is None:
        yield f"The study had the test file {quoted(then.name)}. Add it to see those results again."
    elif test.digest != then.sha256:
        yield f"The test file is not the very one, {quoted(then.name)}, that the study had."
