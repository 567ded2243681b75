"""Every choice that a user has made: the one value that pages, flags and arguments edit."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, replace
from typing import Any

from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.methods import (
    BASELINE_METHOD,
    DEFAULT_METHOD,
    DEFAULT_METHODS,
    METHODS,
    check_methods,
)
from imbforest_core.models.settings import MAJORITY_RATIO, ModelSettings
from imbforest_core.options import (
    Kind,
    Number,
    OneOf,
    Share,
    Spelling,
    Switch,
    Texts,
    as_texts,
    by_keyword,
    check_options,
    edited,
    option,
    part,
)
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.options import ReadOptions
from imbforest_core.text import listed, quoted
from imbforest_core.threshold.calibrated import CalibratedScores
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rule_options import rule_field
from imbforest_core.threshold.rules import Rule
from imbforest_core.threshold.subgroups import subgroup_columns
from imbforest_core.validation.held_out import needs_subsampling, uses_out_of_bag
from imbforest_core.validation.splits import FoldPlan


@dataclass(frozen=True)
class DataFile:
    name: str
    sha256: str
    reading: ReadOptions


@dataclass(frozen=True)
class DataOrigin:
    """What a Dataset was built from, without any of its rows."""

    file: DataFile
    choices: Choices
    test: DataFile | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "DataOrigin":
        def file_of(part: Dataset) -> DataFile:
            return DataFile(part.name, part.file_digest, part.read_options)

        test = dataset.test if dataset.held_out_by is None else None
        return cls(file_of(dataset), dataset.choices, file_of(test) if test else None)


class _MethodKey(Kind):
    metavar = "M"

    def read(self, name: str, value: Any) -> str:
        return check_methods([str(value).lower()])[0]


class _MethodKeys(Kind):
    metavar = "LIST"

    def parse(self, name: str, typed: str) -> tuple[str, ...]:
        keys = [key.strip() for key in typed.split(",") if key.strip()]
        return self.read(name, keys) or check_methods(())

    def read(self, name: str, value: Any) -> tuple[str, ...]:
        keys = [key.lower() for key in as_texts(value)]
        return tuple(METHODS) if keys == ["all"] else check_methods(keys) if keys else ()


@dataclass(frozen=True)
class ExistingScore:
    """A column that holds a score already in use, to be judged beside the model."""

    column: str = option(
        MISSING,
        "existing_score",
        Kind(),
        "the column of a score in use, to judge beside the model",
        metavar="COL",
    )
    is_reversed: bool | None = option(
        False, "existing_is_reversed", Switch(), "a lower existing score means more risk"
    )
    """None while the app waits for the user to say."""
    cut_off: float | None = option(
        None,
        "existing_cut_off",
        Number(),
        "where the existing score flags (default: by the model's rule)",
    )

    def __post_init__(self) -> None:
        check_options(self)


class _WhetherTo(OneOf):
    def __init__(self) -> None:
        super().__init__(("auto", "yes", "no"))

    def read(self, name: str, value: Any) -> str:
        return super().read(name, ("no", "yes")[value] if isinstance(value, bool) else value)


def subgroups_field() -> Any:
    about = "break the results down by this column"
    return option((), "subgroups", Texts(), about, flag_name="--subgroup", metavar="COL")


@dataclass(frozen=True)
class Pin:
    """A scenario as it stood, kept to set beside later ones."""

    number: int
    summary: Mapping[str, str]
    model_key: str


@dataclass(frozen=True)
class Analysis:
    data: DataOrigin
    method: str = option(
        DEFAULT_METHOD, "method", _MethodKey(), f"{', '.join(METHODS)} (default: {DEFAULT_METHOD})"
    )
    settings: ModelSettings = part(ModelSettings)
    validation: FoldPlan = part(FoldPlan)
    compared: tuple[str, ...] | None = option(
        None,
        "methods",
        _MethodKeys(),
        f"all, or some of: {', '.join(METHODS)} (default: {','.join(DEFAULT_METHODS)})",
    )
    """The methods on Compare. None is the default set."""
    tried: tuple[str, ...] = option(
        (), "compare_with", _MethodKeys(), "the methods that the report compares, such as brf,blend"
    )
    """Compare adds every method that it has shown, since a report must own up to them all."""
    rule: Rule = rule_field()
    prevalence: float | None = option(
        None,
        "prevalence",
        Share(includes_limits=False),
        "the prevalence in your clinic, if it is not the table's",
    )
    existing_score: ExistingScore | None = part(ExistingScore, is_optional=True)
    subgroups: tuple[str, ...] = subgroups_field()
    refits: str = option(
        "auto",
        "refits",
        _WhetherTo(),
        "refit on resamples, for each patient's interval (auto: up to 1,000,000 cells)",
    )
    pins: tuple[Pin, ...] = ()
    notes: str = option(
        "", "note", Kind(), "your reason for the threshold, kept with the model and the report"
    )
    with_patient_rows: bool = option(
        False, "patient_rows", Switch(), "list the missed patients' rows in the report"
    )

    def __post_init__(self) -> None:
        check_options(self)

    @classmethod
    def of(cls, dataset: Dataset, **choices: Any) -> "Analysis":
        """The defaults for `dataset`, then `choices`. A big table starts subsampled."""
        settings = ModelSettings(majority_ratio=usual_majority_ratio(dataset))
        return replace(cls(DataOrigin.of(dataset), settings=settings), **choices)

    def with_options(
        self, dataset: Dataset, given: Mapping[str, Any], spell: Spelling = by_keyword
    ) -> "Analysis":
        """With the flags or arguments `given`, whose columns are looked up in `dataset`."""
        method = edited(self, given, spell).method
        analysis = edited(self.with_method(method), given, spell)
        if analysis.compared == () and "methods" in given:
            raise SettingError(f"No method is chosen. Choose from: {', '.join(METHODS)}.")
        if score := analysis.existing_score:
            column = _column_among(_numeric(dataset), score.column, "be the existing score")
            score = replace(score, column=column)
        allowed = subgroup_columns(dataset)
        subgroups = (_column_among(allowed, name, "make subgroups") for name in analysis.subgroups)
        numbers = list(dataset.X.select_dtypes("number"))
        bent = (_column_among(numbers, name, "take a spline") for name in analysis.settings.splines)
        settings = replace(analysis.settings, splines=tuple(bent))
        return replace(
            analysis, settings=settings, existing_score=score, subgroups=tuple(subgroups)
        )

    @property
    def method_settings(self) -> ModelSettings:
        return METHODS[self.method].heeded(self.settings)

    @property
    def has_card(self) -> bool:
        return METHODS[self.method].has_card

    @property
    def reported_methods(self) -> tuple[str, ...]:
        """Those tried and the one chosen. Straight lines never stand alone for a plain model."""
        keys = [*self.tried, self.method] if self.tried else []
        keys += [BASELINE_METHOD] * any(METHODS[key].has_odds_ratios for key in keys)
        return tuple(dict.fromkeys(keys))

    def model_key(self, dataset: Dataset) -> str:
        """Of all that the held-out scores and the final model depend on."""
        folds = None if uses_out_of_bag(dataset, self.method) else self.validation.folds
        return digest(dataset.key, self.method, self.method_settings, folds)

    def scenario_of(self, calibrated: CalibratedScores) -> Scenario:
        return Scenario.by_rule(calibrated, self.rule.for_method(self.method), self.prevalence)

    def named_pins(self, dataset: Dataset) -> dict[str, Mapping[str, str]]:
        key = self.model_key(dataset)
        return {
            f"Pin {pin.number}{'' if pin.model_key == key else ' (another model)'}": pin.summary
            for pin in self.pins
        }

    def with_method(self, method: str) -> "Analysis":
        """A rule about patients carries over to another method. A bare q does not."""
        keeps_rule = self.rule.is_about_patients or method == self.method
        return replace(self, method=method, rule=self.rule if keeps_rule else Rule())

    def on(self, dataset: Dataset) -> "Analysis":
        """These choices for other data, less those that name a column which it lacks."""
        score = self.existing_score
        return replace(
            self,
            data=DataOrigin.of(dataset),
            settings=self.settings.among(dataset.X.select_dtypes("number")),
            existing_score=score if score and score.column in _numeric(dataset) else None,
            subgroups=tuple(name for name in self.subgroups if name in subgroup_columns(dataset)),
        )


def usual_majority_ratio(dataset: Dataset) -> float | None:
    return MAJORITY_RATIO if needs_subsampling(dataset) else None


def _numeric(dataset: Dataset) -> list[str]:
    return list(dataset.table.select_dtypes("number"))


def _column_among(columns: list[str], name: str, purpose: str) -> str:
    if (found := find_name(name, columns)) is None:
        raise DataError(f"{quoted(name)} cannot {purpose}. Choose from {listed(columns, most=30)}.")
    return found
