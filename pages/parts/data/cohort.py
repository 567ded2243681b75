"""The tabs about rows: which are in the cohort, and which test the model."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from imbforest_core.data import overview
from imbforest_core.data.cohort.conditions import BLANK, NOT_BLANK, ORDERINGS, Condition
from imbforest_core.data.cohort.dates import holds_dates
from imbforest_core.data.cohort.weights import WEIGHT_KINDS
from imbforest_core.text import counted
from pages.parts.data.controls import show_refusal_at, showing
from pages.parts.data.files import show_reading, uploader
from pages.shell import charts, sources, text
from pages.shell.linking import with_default
from pages.shell.sources import in_use
from pages.shell.tables import show_table

_ROWS_LISTED = 100
_MOST_LABELS_OFFERED = 500
_LABEL_RELATIONS = {"=": "is", "≠": "is not"}


def _ask_for_condition(name: str, action: str, take: Callable[[str], None]) -> None:
    """A column, a comparison and a value. What was typed stays if it is refused."""
    # The key changes with the data, so the form empties once its condition is taken.
    key = f"data_{name}_{in_use().dataset.key}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Column", list(in_use().table.cells), None, placeholder="Choose", key=key, width=200
        )
        if chosen is None:
            return
        column, key = in_use().table.columns[chosen], f"{key}_{chosen}"
        is_date = holds_dates(column)
        is_ordered = column.is_numeric or is_date
        relations = [*(ORDERINGS if is_ordered else ()), "=", "≠", BLANK, NOT_BLANK]

        def submit() -> None:
            relation, value = (st.session_state[f"{key}_{part}"] for part in ("is", "value"))
            values = tuple(filter(None, value if isinstance(value, list) else [value.strip()]))
            take(str(Condition(chosen, relation, () if relation in (BLANK, NOT_BLANK) else values)))

        with (
            st.form(f"{key}_form", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.selectbox(
                "Comparison",
                relations,
                format_func=lambda r: r if is_ordered else _LABEL_RELATIONS.get(r, r),
                key=f"{key}_is",
                width=130,
            )
            if is_ordered or column.distinct > _MOST_LABELS_OFFERED:
                hint = "2022-01-31" if is_date else None
                st.text_input("Value", placeholder=hint, key=f"{key}_value", autocomplete="off")
            else:
                labels = list(column.labels.categories)
                st.multiselect("Value", labels, key=f"{key}_value", select_all=False)
            st.form_submit_button(action, on_click=submit)


def _show_condition(condition: str, key: str, **without: object) -> None:
    st.button(
        text.literal(condition),
        key=key,
        icon=":material/close:",
        help="Remove this condition",
        on_click=sources.choose,
        kwargs=without,
    )


def show_cohort() -> None:
    dataset = in_use().dataset
    where = dataset.choices.where
    left, right = st.container(key="stacking_cohort").columns(2, gap="large")
    with left:
        st.markdown("**Keep only the rows that meet every condition**")
        if where:
            with st.container(horizontal=True):
                for place, condition in enumerate(where):
                    rest = where[:place] + where[place + 1 :]
                    _show_condition(condition, f"data_where_{place}", where=rest, at="where")
        with st.container(key="data_where"):
            _ask_for_condition(
                "where", "Add", lambda new: sources.choose(at="where", where=(*where, new))
            )
        show_refusal_at("where")
        _show_classes()
    with right:
        st.markdown("**From the file to the rows analysed**")
        flow = overview.flow_table(dataset)
        shown = {
            "Step": flow["step"],
            "Left out": ["", *(f"{rows:,}" for rows in flow["excluded"][1:-1]), ""],
            "Remaining": [f"{rows:,}" for rows in flow["remaining"]],
        }
        show_table(pd.DataFrame(shown), "cohort")
    table = in_use().table
    if gone := dataset.flow[0].remaining - dataset.rows:
        with st.expander(
            f"The {counted(gone, 'row')} left out{' or held out' * bool(dataset.held_out_by)}"
        ):
            rows = overview.rows_left_out(dataset, table, _ROWS_LISTED)
            st.dataframe(
                rows.iloc[:, : overview.MOST_COLUMNS_SHOWN], hide_index=True, placeholder=""
            )
            if gone > len(rows):
                st.caption(f"These are the first {len(rows)}. The download has them all.")
            charts.download_table(lambda: overview.rows_left_out(dataset, table), "rows_left_out")


def _show_classes() -> None:
    dataset = in_use().dataset
    events, left_out, others = dataset.choices.events, dataset.choices.left_out, []
    endpoint = dataset.schema.follow_up
    if not (dataset.schema.cutoff or (endpoint and endpoint.is_dated)):
        classes = in_use().loaded.classes
        others = [label for label in classes.counts.index if label not in classes.of(events)]
    if len(others) < 2 and not left_out:
        return
    with_default(
        st.multiselect,
        "Classes that mean “no outcome”",
        list(dict.fromkeys([*others, *left_out])),
        select_all=False,
        help="Rows whose outcome is, say, “unknown” are left out, not counted as non-events.",
        **showing(
            "data_left_out",
            list(left_out),
            lambda labels: sources.choose(at="classes", left_out=tuple(labels), events=events),
        ),
    )
    show_refusal_at("classes")
    st.dataframe(
        overview.class_counts(dataset),
        hide_index=True,
        width="content",
        column_config={
            "class": "Class",
            "counts_as": "Counts as",
            "rows": st.column_config.NumberColumn("Rows", format="localized"),
            "share": st.column_config.NumberColumn("Share", format="percent"),
        },
    )


def show_validation() -> None:
    left, right = st.container(key="stacking_validation").columns(2, gap="large")
    with left:
        _choose_group()
        _choose_sites()
        _choose_weight()
    with right:
        _choose_test_rows()


def _choose_group() -> None:
    dataset = in_use().dataset

    def choose(name: str | None) -> None:
        overruled = dataset.choices.overruled
        if name is None and dataset.choices.group is None:  # It was found, and would be again.
            overruled += (f"patients:{dataset.group_column}",)
        sources.choose(at="group", group=name, overruled=overruled)

    with_default(
        st.selectbox,
        "Group column",
        [column.name for column in dataset.columns],
        none="None: every row stands alone",
        help="If a patient has several rows, choose the column that identifies them. Their rows "
        "then stay together, so no model is tested on a patient it has learnt from.",
        **showing("data_group", dataset.group_column, choose),
    )
    if dataset.groups is not None:
        st.caption(f"{dataset.rows:,} rows in {dataset.groups.max() + 1:,} groups.")
    show_refusal_at("group")


def _choose_sites() -> None:
    dataset = in_use().dataset
    with_default(
        st.selectbox,
        "Site column",
        [column.name for column in dataset.columns],
        none="None: do not validate by site",
        help="Each hospital or centre is left out in turn, and judges a model that has learnt from "
        "the others.",
        **showing(
            "data_sites", dataset.site_column, lambda name: sources.choose(at="site", split_by=name)
        ),
    )
    show_refusal_at("site")
    if dataset.sites is not None:
        st.dataframe(
            overview.site_counts(dataset),
            hide_index=True,
            width="content",
            column_config={
                "site": "Site",
                "rows": st.column_config.NumberColumn("Rows", format="localized"),
                "events": st.column_config.NumberColumn("Events", format="localized"),
            },
        )


def _choose_weight() -> None:
    dataset = in_use().dataset
    columns, choices = in_use().table.columns, dataset.choices
    with_default(
        st.selectbox,
        "Weight column",
        [c.name for c in dataset.columns if columns[c.name].is_numeric or c.name == choices.weight],
        none="None: every row is one patient",
        help="For a survey or a case-cohort sample, or a table with a row for each pattern and a "
        "count of its patients.",
        **showing(
            "data_weight",
            choices.weight,
            lambda name: sources.choose(at="weight", weight=name, weight_kind=None),
        ),
    )
    if choices.weight:
        with_default(
            st.radio,
            "Kind of weight",
            list(WEIGHT_KINDS),
            format_func=lambda kind: f"{kind.capitalize()}: {WEIGHT_KINDS[kind]}",
            **showing(
                "data_weight_kind",
                choices.weight_kind,
                lambda kind: sources.choose(at="weight", weight_kind=kind),
            ),
        )
    show_refusal_at("weight")


def _choose_test_rows() -> None:
    dataset = in_use().dataset
    if dataset.held_out_by:
        st.markdown("**Held out for testing**")
        _show_condition(
            str(dataset.choices.hold_out), "data_held_out", hold_out=None, at="hold_out"
        )
    else:
        uploader("Separate test file", "test")
    if (test := dataset.test) is None:
        st.markdown(
            "Or hold out the rows that meet a condition",
            help="Such as the latest year. The model learns from the other rows and is then tested "
            "on these, as it would be on a separate file.",
        )
        with st.container(key="data_hold_out"):
            _ask_for_condition(
                "hold_out", "Hold out", lambda rule: sources.choose(at="hold_out", hold_out=rule)
            )
    else:
        st.markdown(
            f"The model is tested on the {counted(test.rows, 'row')} that have an outcome, with "
            f"**{counted(test.events, 'event')}**, and learns nothing from them. "
            + text.literal(overview.about_follow_up(test))
        )
        if not dataset.held_out_by:
            show_reading("test")
            st.button("Remove the test file", on_click=sources.remove_test)
    show_refusal_at("hold_out")
