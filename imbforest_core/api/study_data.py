"""The Data page's choices, made in code."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from imbforest_core.api.arguments import as_column, given_in, named_frame, warn
from imbforest_core.api.source import file_behind, index_of, table_from
from imbforest_core.data import overview
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import Dataset
from imbforest_core.errors import DataError, SettingError
from imbforest_core.formatting import share
from imbforest_core.options import Kind, edited
from imbforest_core.reading.cells import tidy
from imbforest_core.reading.options import ReadOptions
from imbforest_core.text import counted, described, joined, quoted
from imbforest_core.threshold.consequences import free_names

Names = str | Iterable[str]

_GLANCE = 100


@dataclass(eq=False, repr=False)
class StudyData:
    """A table with its outcome, its cohort and each column's role settled, as on the Data page.

    Give it to `compare_methods`, `evaluate_method` or `fit_model` in place of X and y. Rows with
    no outcome are left out. Identifiers, dates, free text and constant columns do not predict,
    unless you name them as `numeric` or `categorical`. Traps such as repeated patients, or a
    column that gives the outcome away, are stepped round. Each of these is a UserWarning, and so is
    whatever the Data page would warn of.

    Parameters
    ----------
    table : DataFrame
        From `read_table`, or any pandas or polars DataFrame.
    outcome : str
        The column to predict. With `time`, it holds each patient's status at that time.
    event : label or list of labels, optional
        The class to find, by default the rarest; or a cut-off such as ">=7.5".
    no_outcome : label or list of labels, optional
        Classes, such as "unknown", whose rows are left out.
    all_classes : bool, default=False
        Have `compare_methods` tell every class apart, and not only the event from the rest.
    time : str, optional
        The column of follow-up times. The outcome is then the event by `horizon`.
    start, end : str, optional
        Columns of dates, in place of `time`. The outcome may then be the event's date, which is
        blank for those who had none.
    horizon : float or str, optional
        In the unit of `time`, in days with dates, or such as "3 years". Patients whose outcome is
        known by then are weighted to stand for those who were lost.
    competing : label or list of labels, optional
        Statuses that rule the event out.
    censored : label or list of labels, optional
        Statuses that only end the follow-up. Of a status that could be either, you must say which.
    weight : str, optional
        A column that says how many patients each row is, or stands for.
    weight_kind : {"count", "sampling"}, optional
        Which of the two it says. The intervals differ, so with `weight` you must give it.
    where : str or list of str, optional
        Conditions, such as "age>=18", all of which a row must meet.
    group : str, optional
        Rows that share this column's value, such as one patient's, are never split up.
    split_by : str, optional
        A column of sites, to be left out one at a time in place of folds.
    hold_out : str, optional
        A condition, such as "admitted>=2022-01-01". The rows that meet it only test the model.
    test : DataFrame, optional
        Another table, which only tests the model.
    ignore, numeric, categorical : str or list of str, optional
        Columns whose role you set yourself.
    merge : dict, optional
        For a column, the level that some of its labels become: {"stage": {"IV": "III"}}.
    merge_case : str or list of str, optional
        Columns in whose labels letter case does not count.
    overrule : str or list of str, optional
        Precautions to undo, such as "copies" or "codes:age". Each one's warning gives its name.
    units : str or list of str, optional
        For a column of `test` that seems to be in other units: "creatinine=1/88.4" to multiply it,
        "creatinine=unknown" or "creatinine=right".
    missing : value, list or dict, optional
        Codes that stand for "missing", as for `read_table`.

    Attributes
    ----------
    X : DataFrame
        The predictors of the rows to learn from, with their index in `table`.
    y : Series of bool
        True for an event.
    groups : Series or None
        A number for each group.
    sample_weight : Series or None
        Each row's sampling weight times its weight for loss to follow-up, if they differ.
    columns : DataFrame
        Each column's role, and why it is ignored if it is.
    flow : DataFrame
        How many rows each step left out.
    precautions : list of str
        What was done about each trap in the table, and what you overruled.

    Examples
    --------
    >>> from imbforest_core import read_sample
    >>> table = read_sample("flchain")
    >>> data = StudyData(table, "status at one year", event="died", where="age>=80", ignore="sex")
    >>> len(data.X), int(data.y.sum())
    (759, 105)
    """

    table: InitVar[Any]
    outcome: str
    _: KW_ONLY
    event: Any = None
    no_outcome: Any = ()
    all_classes: bool = False
    time: str | None = None
    start: str | None = None
    end: str | None = None
    horizon: float | str | None = None
    competing: Any = ()
    censored: Any = ()
    weight: str | None = None
    weight_kind: str | None = None
    where: Names = ()
    group: str | None = None
    split_by: str | None = None
    hold_out: str | None = None
    test: InitVar[Any] = None
    ignore: Names = ()
    numeric: Names = ()
    categorical: Names = ()
    merge: Mapping[str, Mapping[Any, Any]] | None = None
    merge_case: Names = ()
    overrule: Names = ()
    units: Names = ()
    missing: Any = ()

    def __post_init__(self, table: Any, test: Any) -> None:
        given = given_in(self) | {"outcome": Kind().read("outcome", self.outcome)}
        choices, frame = edited(Choices(), given), named_frame(table)
        read = table_from(frame, edited(ReadOptions(), given))
        tested = None if test is None else table_from(named_frame(test), None, read)
        self._dataset = build_dataset(read, choices, tested)
        self._index = index_of(frame, read, self._dataset)
        warn_of(self._dataset, frame)

    @cached_property
    def X(self) -> pd.DataFrame:
        return self._dataset.X.set_axis(self._index)

    @cached_property
    def y(self) -> pd.Series:
        return pd.Series(self._dataset.y, self._index, name=self._dataset.outcome, copy=True)

    @cached_property
    def groups(self) -> pd.Series | None:
        codes, name = self._dataset.groups, self._dataset.group_column
        return None if codes is None else pd.Series(codes, self._index, name=name, copy=True)

    @cached_property
    def sample_weight(self) -> pd.Series | None:
        weights = self._dataset.per_row.weights
        return (
            None if weights is None else pd.Series(weights, self._index, name="weight", copy=True)
        )

    @property
    def columns(self) -> pd.DataFrame:
        return overview.column_overview(self._dataset).set_index("column")

    @property
    def flow(self) -> pd.DataFrame:
        return overview.flow_table(self._dataset).set_index("step")

    @property
    def precautions(self) -> list[str]:
        return list(self._dataset.preparation)

    def __repr__(self) -> str:
        dataset, test = self._dataset, self._dataset.test
        facts = {
            "Event": dataset.schema.event_words,
            "Rows": (
                f"{dataset.rows:,}, with {counted(dataset.events, 'event')} "
                f"({overview.prevalence_words(dataset, share)})"
            ),
            "Follow-up": overview.about_follow_up(dataset),
            "Cohort": " and ".join(dataset.conditions),
            "Predictors": f"{dataset.X.shape[1]:,}: {joined(dataset.X, 8)}",
            "Groups": dataset.group_column or dataset.groups_name,
            "Sites": dataset.site_column or "",
            "Test set": f"{test.name}, {counted(test.rows, 'row')}" if test else "",
            "Precautions": " ".join(dataset.preparation),
        }
        return described(f"Study data from {quoted(dataset.name)}", facts)


def warn_of(dataset: Dataset, table: Any) -> None:
    """Whatever the Data page would say, but for what was said when `table` was read."""
    source = file_behind(table) if isinstance(table, pd.DataFrame) else None
    if guessed := overview.ignored_by_guess(dataset):
        warn([f"{guessed} StudyData's ignore, numeric and categorical set a column's role."])
    warn(each.told(lambda undo: f"{undo.as_argument} in StudyData") for each in dataset.precautions)
    warn(said for said in dataset.warnings if source is None or said not in source.warnings)


def as_study_data(X: Any, y: Any, groups: Any, pos_label: Any) -> StudyData:
    """`y` and `groups` are each a value for every row, or the name of a column of `X`."""
    if isinstance(X, StudyData):
        if any(given is not None for given in (y, groups, pos_label)):
            raise SettingError(
                "StudyData already has its outcome, event and groups, so leave out y, pos_label "
                "and groups. Name any other argument, as in method='rfq'."
            )
        return X
    if y is None:
        raise DataError("There is no outcome. Give y: each row's class, or a column's name.")
    frame = named_frame(X)
    frame = frame.set_axis(list(map(str, frame)), axis="columns")
    outcome, group = y, groups
    if not isinstance(y, str):
        labels = as_column("y", y, frame)
        pos_label = _as_labelled(pos_label, labels)
        outcome = _own_name(labels) or _copy_in(frame, labels) or _free_name("outcome", frame)
        if outcome in map(tidy, frame):
            warn([f"X holds {quoted(outcome)}, the outcome, so that column is not a predictor."])
        frame = _with_column(frame, outcome, labels)
    if groups is not None and not isinstance(groups, str):
        codes = as_column("groups", groups, frame)
        group = _copy_in(frame, codes) or _own_name(codes) or _free_name("group", frame)
        group = _free_name("group", frame) if group == outcome else group
        frame = _with_column(frame, group, codes)
    return StudyData(frame, outcome, event=pos_label, group=group)


def _own_name(column: pd.Series) -> str | None:
    """A number is no name: pandas calls the first column of any unnamed table 0."""
    return (tidy(column.name) or None) if isinstance(column.name, str) else None


def _copy_in(frame: pd.DataFrame, column: pd.Series) -> str | None:
    """The column of `frame` that has the very same values, if there is one."""

    def listed(values: pd.Series) -> list[Any]:
        return values.astype(object).where(values.notna(), None).tolist()

    start = listed(column.head(_GLANCE))
    for name, values in frame.items():
        if listed(values.head(_GLANCE)) == start and listed(values) == listed(column):
            return tidy(name)
    return None


def _free_name(wanted: str, frame: pd.DataFrame) -> str:
    return free_names([wanted], list(frame))[0]


def _with_column(frame: pd.DataFrame, name: str, column: pd.Series) -> pd.DataFrame:
    """It takes the place of every column of that name."""
    is_same = np.array([tidy(heading) == name for heading in frame], dtype=bool)
    extended = frame.loc[:, ~is_same]
    extended.insert(int(is_same.argmax()) if is_same.any() else frame.shape[1], name, column.array)
    return extended


def _as_labelled(pos_label: Any, labels: pd.Series) -> Any:
    """Python takes 1, 1.0 and True for one label, and a table does not."""
    if isinstance(pos_label, str) or not np.isscalar(pos_label):
        return pos_label
    return next((label for label in labels.dropna().unique() if label == pos_label), pos_label)
