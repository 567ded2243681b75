"""What the Data page remembers: where the current data came from, and what was last asked for.

Every control only files a request. The current data are replaced once a request has been met,
so bad input never costs the visitor what was loaded.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import streamlit as st

from imbforest_core import progress
from imbforest_core.data.build import Choices, build_dataset, source_of
from imbforest_core.data.classes import Classes
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.guesses import is_continuous, suggest_outcome
from imbforest_core.data.outcome import suggest_cutoff
from imbforest_core.data.revising import answered, classes_of, still_applying
from imbforest_core.errors import Answer, ImbForestError, QuestionError
from imbforest_core.examples.samples import SAMPLES, load_sample, sample_source
from imbforest_core.examples.simulations import load_simulation
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.options import ReadOptions
from imbforest_core.reading.read import read_bytes
from imbforest_core.reading.table import Table
from imbforest_core.text import quoted
from pages.shell import address, jobs, state, text

Part = Literal["file", "test"]
address.keep_on_reload("data_sources", is_work=False)


@dataclass(frozen=True)
class Upload:
    """Kept in memory only, so that it can be read again in another way."""

    name: str
    content: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)


@dataclass
class Source:
    """A request, and as much of it as has been met."""

    choices: Choices = field(default_factory=Choices)
    sample_key: str | None = None
    uploads: dict[Part, Upload] = field(default_factory=dict)
    tables: dict[Part, Table] = field(default_factory=dict)
    dataset: Dataset | None = None
    new_part: Part | None = None
    """The file that this request brings, or asks to have read in another way."""
    error: str | None = None
    question: QuestionError | None = None
    """The error, if an answer would settle it."""
    is_guess: bool = False
    """The outcome was suggested, and the visitor has made no choice since."""
    at: str | None = None
    """The control that made this request, if a refusal belongs beside it."""
    is_reread: bool = False
    """The file was at hand already, and is to be read in another way."""
    dropped: tuple[str, ...] = ()
    """The earlier choices that did not apply once the file was read in this way."""
    wanted: Choices | None = None
    """The choices with those among them, for when it is read in another way again."""

    @cached_property
    def classes(self) -> Classes:
        """The classes or statuses in the outcome's column, whichever rows are analysed."""
        return classes_of(self.tables["file"], self.choices)

    def revised(self, **changes: Any) -> "Source":
        fresh = Source(self.choices, self.sample_key, dict(self.uploads), dict(self.tables))
        return replace(fresh, **changes)


@dataclass
class Sources:
    """The request under way. The Visit owns what is loaded."""

    request: Source | None = None
    revision: int = 0
    """Counts requests. It is part of the key of widgets that must forget what they held."""

    @property
    def loaded(self) -> Source:
        visit = state.visit()
        if (source := visit.source) is None or source.dataset is not visit.dataset:
            source = visit.source = adopt(visit.dataset, visit.sample_key)
        return source

    @property
    def dataset(self) -> Dataset:
        assert self.loaded.dataset is not None
        return self.loaded.dataset

    @property
    def table(self) -> Table:
        return self.loaded.tables["file"]


def adopt(dataset: Dataset, key: str | None) -> Source:
    """The source of data that were not built here."""
    if key in SAMPLES and load_sample(key).key == dataset.key:
        table, choices, test = sample_source(key)
    else:
        (table, choices), test = source_of(dataset), None
    tables: dict[Part, Table] = {"file": table} if test is None else {"file": table, "test": test}
    return Source(choices, key, tables=tables, dataset=dataset)


def in_use() -> Sources:
    return st.session_state.setdefault("data_sources", Sources())


def ask(request: Source | None) -> None:
    """File a request in place of any other. None withdraws it."""
    in_use().request = request
    in_use().revision += 1


def choose(*, at: str | None = None, **changes: Any) -> None:
    """Change some of the choices made about the loaded table."""
    loaded, request = in_use().loaded, in_use().request
    # On a big table the last choice may still be under way, and must not be lost.
    under_way = request and not request.error and request.tables.get("file") is in_use().table
    base = request if request and under_way else loaded
    ask(base.revised(choices=replace(base.choices, **changes), new_part=base.new_part, at=at))


def open_sample(key: str | None) -> None:
    ask(None if key is None else Source(sample_key=key))


def read_upload(base: Source, part: Part, upload: Upload, at: str | None = None) -> None:
    request = base.revised(new_part=part, at=at, is_reread=part in base.uploads)
    request.uploads[part] = upload
    request.choices = base.wanted or base.choices
    if part == "test":  # Its units were another file's.
        request.choices = replace(base.choices, units=())
    if base.is_guess and part == "file":
        request.choices = replace(base.choices, outcome=None, events=())
    ask(request)


def read_again(*, at: str | None = None, **options: Any) -> None:
    """Change some of the options with which the uploaded table is read."""
    upload = in_use().loaded.uploads["file"]
    if "sheet" in options:
        options["header_row"] = None  # It was given for the old sheet.
    changed = replace(upload, options=replace(upload.options, **options))
    read_upload(in_use().loaded, "file", changed, at)


def remove_test() -> None:
    request = in_use().loaded.revised()
    request.uploads.pop("test", None)
    request.tables.pop("test", None)
    ask(request)


def _read(request: Source) -> list[str]:
    """Read what is new in `request`. Returns the codes for missing that no longer have a column."""
    tables, uploads, dropped = request.tables, request.uploads, []
    if request.new_part == "file":
        upload, before = uploads["file"], tables.pop("file", None)
        table = read_bytes(upload.content, upload.name, replace(upload.options, missing=()))
        kept = []
        for code in upload.options.missing:
            if code.column is None or find_name(code.column, table.cells):
                kept.append(code)
            elif before is None or code in before.options.missing:
                dropped.append(f"the code {quoted(code)}")
            else:
                table.find(code.column, f"in which {quoted(code.value)} could stand for missing")
        uploads["file"] = replace(upload, options=replace(upload.options, missing=tuple(kept)))
        tables["file"] = replace(table, options=uploads["file"].options).with_missing(kept)
    if request.new_part and "test" in uploads:
        upload = uploads["test"]
        tables.pop("test", None)
        like = tables["file"].training_reading
        tables["test"] = read_bytes(upload.content, upload.name, upload.options, like)
    return dropped


def _meet(request: Source) -> Source:
    """Read and build. `request` keeps what was read, so that a refusal can show it."""
    if not request.tables and request.sample_key is not None:
        load: Callable[[str], Dataset] = (
            load_sample if request.sample_key in SAMPLES else load_simulation
        )
        return adopt(load(request.sample_key), request.sample_key)
    with progress.stage(0, 0.6, "reading the file"):
        dropped = _read(request)
    table, choices = request.tables["file"], request.choices
    with progress.stage(0.6, 0.9, "working out the columns"):
        columns = table.columns
    if request.new_part == "file":
        choices, lost = still_applying(choices, table)
        dropped += lost
    is_guess = choices.outcome is None
    outcome = table.find(choices.outcome or suggest_outcome(table), "to use as the outcome")
    choices = replace(choices, outcome=outcome)
    if not choices.events and is_continuous(columns[outcome]):
        choices = replace(choices, events=(str(suggest_cutoff(columns[outcome])),))
    with progress.stage(0.9, 1, "checking the table"):
        dataset = build_dataset(table, choices, request.tables.get("test"))
    return request.revised(
        choices=choices,
        dataset=dataset,
        is_guess=is_guess,
        dropped=tuple(dropped),
        wanted=request.choices if dropped else None,
    )


def settle() -> None:
    """Work on the request, showing progress here. Once it is met, its data become current."""
    kept = in_use()
    request = kept.request
    if request is None:
        return
    was_refused = request.error is not None
    if request.dataset is None and not was_refused:

        def work() -> bool:
            # The result goes on the request: a job's own result would keep old tables in memory.
            try:
                vars(request).update(vars(_meet(request)))
            except ImbForestError as error:
                request.question = error if isinstance(error, QuestionError) else None
                request.error = str(error)
            return True

        jobs.run("read", work, title="Loading the table", inputs=kept.revision, shared=False)
    is_new_file = request.new_part == "file" and not request.is_reread
    if request.question:
        _ask(request.question)
    elif request.error and not (was_refused or is_new_file or request.at):
        # The control that was used may be far below the message.
        st.toast(
            "That did not work. The reason is at the top of the page.", icon=":material/error:"
        )
    elif request.dataset is not None:
        state.set_dataset(request.dataset, request.sample_key)
        state.visit().source, kept.request = request, None
        kept.revision += 1


def is_asking() -> bool:
    request = in_use().request
    return request is not None and request.question is not None


def _ask(question: QuestionError) -> None:
    if question.answers[0].option == "units":
        from pages.parts.predict.questions import show_units_question  # Late, as in `state`.

        show_units_question(question, lambda said: _answer(Answer("", "units", said)), "data")
        st.button("Go back", key="answer_none", type="tertiary", on_click=ask, args=(None,))
        return
    with st.container(border=True, key="question"):
        st.markdown(f":material/help: **{text.literal(question.question)}**")
        with st.container(horizontal=True):
            for place, answer in enumerate(question.answers):
                label = text.literal(answer.meaning[0].upper() + answer.meaning[1:])
                st.button(label, key=f"answer_{place}", on_click=_answer, args=(answer,))
            st.button("Go back", key="answer_none", type="tertiary", on_click=ask, args=(None,))


def _answer(answer: Answer) -> None:
    if (request := in_use().request) is not None:
        ask(request.revised(choices=answered(request.choices, answer), at=request.at))
