"""Undo and Redo: the earlier values of a visitor's choices."""

from dataclasses import dataclass, field, replace

import streamlit as st

from imbforest_core.formatting import as_set
from imbforest_core.models.methods import METHODS
from imbforest_core.options import as_texts, keywords_of, options_of
from imbforest_core.study.analysis import Analysis
from pages.shell import address, sources, state, text

MOST_STEPS = 50
MOST_BYTES = 300 * 1024**2
"""Of the earlier tables, beside the one in use. The oldest steps go first."""
_BYTES_PER_CELL = 8
_LONGEST_VALUE = 24

address.keep_on_reload("history", is_work=False)


@dataclass(frozen=True, eq=False)
class _Step:
    source: sources.Source
    analysis: Analysis
    stale: state.Tuning | None
    label: str = ""
    """What changed to make it."""

    @property
    def choices(self) -> object:
        assert self.source.dataset is not None
        return self.source.dataset.key, replace(self.analysis, tried=()), self.stale is None


@dataclass(frozen=True)
class _History:
    past: tuple[_Step, ...]
    """The last is the present."""
    future: tuple[_Step, ...] = field(default=())


def _present() -> _Step:
    visit = state.visit()
    return _Step(sources.in_use().loaded, visit.analysis, visit.stale)


def note() -> None:
    """Add a step if a choice has changed. So no control needs to know that there is a history."""
    now, history = _present(), st.session_state.get("history")
    if history is None:
        st.session_state["history"] = _History((now,))
    elif now.choices != history.past[-1].choices:
        step = replace(now, label=_change(history.past[-1].analysis, now.analysis))
        st.session_state["history"] = _History(_within_memory((*history.past, step)))


def _within_memory(steps: tuple[_Step, ...]) -> tuple[_Step, ...]:
    sizes: dict[int, int] = {}
    for kept, step in enumerate(reversed(steps)):
        dataset, source = step.source.dataset, step.source
        assert dataset is not None
        held = {id(each.content): len(each.content) for each in source.uploads.values()}
        held |= {id(t): t.cells.nbytes * 2 for t in source.tables.values()}
        held[id(dataset)] = dataset.table.size * _BYTES_PER_CELL
        sizes = (held if kept else dict.fromkeys(held, 0)) | sizes
        if kept > MOST_STEPS or sum(sizes.values()) > MOST_BYTES:
            return steps[-kept:]
    return steps


def _change(then: Analysis, now: Analysis) -> str:
    """Such as "horizon 1096"."""
    before, after = then.data, now.data
    if before.file.sha256 != after.file.sha256:
        return f"table {after.file.name}"
    pairs = (before.file.reading, after.file.reading), (before.choices, after.choices), (then, now)
    for old, new in pairs:
        was, said = keywords_of(old), keywords_of(new)
        changed = [o for o in options_of(new) if was.get(o.keyword) != said.get(o.keyword)]
        changed = [option for option in changed if option.keyword != "compare_with"]
        for option in sorted(changed, key=lambda option: option.keyword not in said):
            name = option.flag.removeprefix("--").replace("-", " ")
            if option.keyword == "method":
                return f"method {METHODS[now.method].label}"
            return f"{name} {_short(said.get(option.keyword))}".strip()
    if before.test != after.test:
        return "test file"
    return "pins" if then.pins != now.pins else "threshold"


def _short(value: object) -> str:
    if isinstance(value, bool | dict):
        return ""
    words = as_set(value) if isinstance(value, float) else ", ".join(as_texts(value))
    return words if len(words) <= _LONGEST_VALUE else f"{words[: _LONGEST_VALUE - 1]}…"


def _move(steps: int) -> None:
    note()
    history: _History = st.session_state["history"]
    whole, place = history.past + history.future, len(history.past) + steps
    if not 0 < place <= len(whole):  # The second click of two, when one step was left.
        return
    st.session_state["history"] = _History(whole[:place], whole[place:])
    step = whole[place - 1]
    state.visit().return_to(step.source, step.analysis, step.stale)
    sources.ask(None)


def show_controls() -> None:
    history: _History = st.session_state["history"]
    undone = history.past[-1] if len(history.past) > 1 else None
    with st.container(gap=None, key="history"):
        for verb, step, way in (
            ("Undo", undone, -1),
            ("Redo", next(iter(history.future), None), 1),
        ):
            if step is not None:
                st.button(
                    text.literal(f"{verb}: {step.label}"),
                    key=verb.lower(),
                    icon=f":material/{verb.lower()}:",
                    type="tertiary",
                    on_click=_move,
                    args=(way,),
                )
