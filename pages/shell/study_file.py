"""Saving the study, and opening one: first its file, then the table that it was made on."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

import streamlit as st

from imbforest_core.data.build import source_of
from imbforest_core.errors import ImbForestError
from imbforest_core.examples.samples import SAMPLES, sample_source
from imbforest_core.examples.simulations import SIMULATIONS
from imbforest_core.reading.read import read_bytes
from imbforest_core.reading.table import Table
from imbforest_core.study.analysis import DataFile
from imbforest_core.study.file import ENDING, SavedStudy, read_study, study_bytes
from imbforest_core.text import quoted
from pages.shell import jobs, sources, state, text
from pages.shell.sources import Part, Source, Upload
from pages.shell.uploads import ask_for_file

if TYPE_CHECKING:
    from imbforest_core.study.study import Study

_OPENING = "opening_study"


@dataclass(frozen=True)
class _Opening:
    """A study that waits for its files. Until it has them, the current work is untouched."""

    study: SavedStudy
    sample_key: str | None
    uploads: dict[Part, Upload] = field(default_factory=dict)
    skips_test: bool = False
    ticket: UUID = field(init=False, default_factory=uuid4)
    found: list[tuple[Source, "Study"] | ImbForestError] = field(init=False, default_factory=list)
    """Its job's result, which would keep old tables in memory if the job held it."""

    def needs(self) -> tuple[Part, DataFile] | None:
        origin = self.study.analysis.data
        if self.sample_key is None and "file" not in self.uploads:
            return "file", origin.file
        has_test = "test" in self.uploads or self.skips_test or self.sample_key in SAMPLES
        return ("test", origin.test) if origin.test and not has_test else None


def show_controls() -> None:
    dataset, analysis = state.current_dataset(), state.current_analysis()
    with st.expander("Save or open a study", icon=":material/save:"):
        st.download_button(
            "Save study",
            lambda: study_bytes(dataset, analysis),
            text.file_stem(dataset.name) + ENDING,
            "application/json",
            key="save_study",
            on_click="ignore",
            disabled=state.visit().stale is not None,
            icon=":material/download:",
        )
        st.caption(
            "The threshold is stale. Tune it again or keep it first, on What-if."
            if state.visit().stale
            else "One small file with every choice you have made, and no patient's row."
        )
        ask_for_file("Open a study", "study", _take_study)


def _take_study(name: str, content: bytes) -> None:
    try:
        study = read_study(content)
    except ImbForestError as error:
        state.visit().notice = f"{name} was not opened. {error}"
        return
    origin, loaded = study.analysis.data, sources.in_use().loaded
    at_hand = {
        part: loaded.uploads[part]
        for part, file in _files(study).items()
        if part in loaded.uploads and loaded.tables[part].digest == file.sha256
    }
    named = [
        key for key, entry in (SAMPLES | SIMULATIONS).items() if entry.title == origin.file.name
    ]
    st.session_state[_OPENING] = _Opening(study, next(iter(named), None), at_hand)


def _files(study: SavedStudy) -> dict[Part, DataFile]:
    origin = study.analysis.data
    return {"file": origin.file, "test": origin.test} if origin.test else {"file": origin.file}


def _revise(**changes: object) -> None:
    if opening := st.session_state.get(_OPENING):
        st.session_state[_OPENING] = replace(opening, **changes)


def carry_on_opening() -> None:
    """Ask for the next file that an opened study needs; with them all, make it current."""
    opening: _Opening | None = st.session_state.get(_OPENING)
    if opening is None:
        return
    if needed := opening.needs():
        _ask_for(opening, *needed)
        return

    def work() -> bool:
        try:
            opening.found.append(_resume(opening))
        except ImbForestError as error:
            opening.found.append(error)
        return True

    if not jobs.run("open_study", work, title="Opening the study", inputs=opening.ticket):
        return
    del st.session_state[_OPENING]
    if isinstance(outcome := opening.found[-1], ImbForestError):
        state.visit().notice = f"The study was not opened, and nothing has changed. {outcome}"
        if opening.sample_key is None:
            st.session_state[_OPENING] = _Opening(opening.study, None)
    else:
        source, resumed = outcome
        sources.ask(source)
        sources.settle()
        state.start_over(resumed.dataset, resumed.analysis)
        state.visit().notice = " ".join(resumed.changes) or None
        st.toast("The study is open, with its saved choices.", icon=":material/check:")
    st.rerun()


def _ask_for(opening: _Opening, part: Part, file: DataFile) -> None:
    def take(name: str, content: bytes) -> None:
        _revise(uploads={**opening.uploads, part: Upload(name, content)})

    kind = "table" if part == "file" else "test file"
    with st.container(border=True, key="study_needs"):
        wanted = f"A study holds no patients, so it needs its {kind}: {quoted(file.name)}"
        ask_for_file(text.literal(wanted), f"study_{part}", take)
        with st.container(horizontal=True):
            if loaded := sources.in_use().loaded.uploads.get(part):
                label = text.literal(f"Use {quoted(loaded.name)}, which is loaded")
                st.button(label, on_click=take, args=(loaded.name, loaded.content))
            if part == "test":
                st.button("Go on without it", on_click=lambda: _revise(skips_test=True))
            st.button(
                "Do not open the study", on_click=lambda: st.session_state.pop(_OPENING, None)
            )


def _resume(opening: _Opening) -> tuple[Source, "Study"]:
    from imbforest_core.study.opening import resume  # Late, as in `state`.

    files, key = _files(opening.study), opening.sample_key
    tables: dict[Part, Table] = {}
    if key in SAMPLES:
        tables["file"], _, test = sample_source(key)
        if test and "test" in files:
            tables["test"] = test
    elif key is not None:
        tables["file"] = source_of(state.load_shipped(key))[0]
    uploads = {
        part: replace(each, options=files[part].reading) for part, each in opening.uploads.items()
    }
    for part in sorted(uploads):
        like = tables["file"].training_reading if part == "test" else None
        tables[part] = read_bytes(
            uploads[part].content, uploads[part].name, uploads[part].options, like
        )
    resumed = resume(opening.study, tables["file"], tables.get("test"))
    source = Source(resumed.dataset.choices, key, uploads, tables, resumed.dataset)
    return source, resumed
