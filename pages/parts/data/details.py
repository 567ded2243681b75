"""The Data page's tabs about columns."""

import streamlit as st

from imbforest_core.data import overview
from imbforest_core.data.revising import with_merged
from imbforest_core.reading.columns import ROLES
from imbforest_core.text import counted, listed
from pages.parts.data.controls import show_refusal_at, showing
from pages.parts.data.files import choose_missing_codes
from pages.shell import charts, sources, text, view
from pages.shell.linking import with_default
from pages.shell.sources import in_use

PREVIEW_ROWS = 100


def show_columns() -> None:
    dataset, choices = in_use().dataset, in_use().dataset.choices
    columns = overview.column_overview(dataset)
    key = f"data_roles_{in_use().revision}"

    def set_roles() -> None:
        edits = st.session_state[key]["edited_rows"].items()
        roles = {columns["column"][row]: edit["role"] for row, edit in edits if edit.get("role")}
        group = None if choices.group in roles else choices.group
        site = None if choices.split_by in roles else choices.split_by
        sources.choose(at="roles", roles={**choices.roles, **roles}, group=group, split_by=site)

    st.caption(
        f"The models learn from {len(dataset.X.columns):,} of "
        f"{counted(len(columns), 'column')}. Double-click a role to change it. "
        "Missing values are fine: the models learn what to do with them."
    )
    notes = st.column_config.TextColumn("Note", width=400)
    st.data_editor(
        columns,
        key=key,
        on_change=set_roles,
        hide_index=True,
        disabled=["column", "missing", "values", "note"],
        column_config={
            "column": st.column_config.TextColumn("Column", width=160),
            "role": st.column_config.SelectboxColumn(
                "Role", options=ROLES, required=True, width=110
            ),
            "missing": st.column_config.NumberColumn("Missing", format="localized", width=75),
            "values": st.column_config.TextColumn("Values", width=180),
            "note": notes if columns["note"].any() else None,
        },
    )
    charts.download_table(columns, "columns")
    show_refusal_at("roles")
    left, right = st.container(key="stacking_labels").columns(2, gap="large")
    has_codes = "file" in in_use().loaded.uploads
    with left:
        choose_missing_codes()
        _merge_case()
    with right if has_codes else left:
        _merge_levels()


def _merge_case() -> None:
    dataset = in_use().dataset
    merged = dataset.choices.merge_case
    if mixed := [c.name for c in dataset.columns if c.case_variants or c.name in merged]:
        with_default(
            st.multiselect,
            "Merge labels that differ only in letter case, in",
            mixed,
            **showing(
                "data_merge",
                [name for name in mixed if name in merged],
                lambda names: sources.choose(merge_case=tuple(names)),
            ),
        )


def _merge_levels() -> None:
    dataset = in_use().dataset
    merged, key = dataset.choices.merged_levels, f"data_levels_{dataset.key}"
    names = [c.name for c in dataset.schema.predictors if len(c.levels or ()) > 2]
    name = None
    if names:
        name = st.selectbox(
            "Merge levels of a category",
            names,
            None,
            placeholder="Choose a column",
            help="Such as two spellings of one ward, or two rare stages.",
            key=key,
        )
    if name is not None:

        def merge() -> None:
            levels, into = (st.session_state[f"{key}_{name}_{part}"] for part in ("old", "new"))
            if levels:
                labels = in_use().table.columns[name].labels.categories
                changed = with_merged(merged.get(name, {}), labels, levels, into.strip())
                sources.choose(at="levels", merged_levels={**merged, name: changed})

        with (
            st.form(f"{key}_form", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.multiselect(
                "Levels", dataset.X[name].cat.categories, key=f"{key}_{name}_old", select_all=False
            )
            st.text_input("New name", key=f"{key}_{name}_new", placeholder="Optional", width=140)
            st.form_submit_button("Merge", on_click=merge)
    for place, (column, labels) in enumerate(merged.items()):
        st.button(
            text.literal(f"Merged in {column}: {listed(dict.fromkeys(labels.values()))}"),
            key=f"data_merged_{place}",
            icon=":material/close:",
            help="Part these levels again",
            on_click=sources.choose,
            kwargs={"merged_levels": {n: m for n, m in merged.items() if n != column}},
        )
    show_refusal_at("levels")


def show_preview() -> None:
    dataset, table = in_use().dataset, in_use().table
    if view.switch("Show the file's own cells", "own-cells"):
        shown = overview.first_cells(table, PREVIEW_ROWS)
    else:
        shown = overview.first_rows(dataset, PREVIEW_ROWS)
    st.dataframe(shown, placeholder="")
    st.caption(
        f"The first {counted(len(shown), 'row')}, and {len(shown.columns):,} of "
        f"{counted(len(table.cells), 'column')}."
    )
