"""Studies of earlier format versions, brought up to date as they are opened."""

from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.data.traps.classes import ALL_OTHERS
from imbforest_core.digests import digest
from imbforest_core.models.methods import METHODS
from imbforest_core.reading.cells import read_labels
from imbforest_core.reading.formats.redcap import has_visits
from imbforest_core.study.analysis import Analysis
from imbforest_core.validation.held_out import uses_out_of_bag

_READING_1 = ("sheet", "encoding", "delimiter", "decimal", "header_row", "missing")
_COLUMN_1 = ("name", "levels", "decimal", "unit", "merged", "label")
_ENDPOINT_1 = ("time", "horizon", "events", "competing", "censored", "decimal")
_SETTINGS_1 = ("trees", "max_features", "min_samples_leaf", "criterion", "majority_ratio", "seed")


def upgrade_from_1(document: dict[str, Any]) -> None:
    """Change the stored `document` in place."""
    analysis = document["analysis"]
    if has_visits(document["table"]["columns"]):
        analysis["data"]["file"]["reading"]["keep_visits"] = True
    if follow_up := analysis["data"]["choices"]["follow_up"]:
        follow_up["censored"] = [ALL_OTHERS]
    if score := analysis["existing_score"]:
        is_higher = score.pop("higher_is_event")
        score["is_reversed"] = None if is_higher is None else not is_higher
    # A floor was set to only just hold, and stays so.
    analysis["rule"]["confidence"] = None
    analysis["tried"] = analysis["compared"] or []


def with_pins_from_1(analysis: Analysis, dataset: Dataset) -> Analysis:
    """A pin knows its model by a digest, and those of version 1 covered fields at their default."""
    # With a precaution, or with weights for loss to follow-up, it is another model now.
    if dataset.precautions or dataset.weighting or not analysis.pins:
        return analysis
    data_key, keys = _dataset_key_1(dataset), {}
    for key, method in METHODS.items():
        folds = None if uses_out_of_bag(dataset, key) else analysis.validation.folds
        settings = _only(_SETTINGS_1, method.heeded(analysis.settings))
        keys[digest(data_key, key, settings, folds)] = analysis.with_method(key).model_key(dataset)
    pins = (replace(pin, model_key=keys.get(pin.model_key, pin.model_key)) for pin in analysis.pins)
    return replace(analysis, pins=tuple(pins))


def _dataset_key_1(dataset: Dataset) -> str:
    choices, schema = dataset.choices, dataset.schema
    columns = {
        "predictors": [_column_1(column) for column in schema.predictors],
        "outcome": _only(_COLUMN_1, schema.outcome),
        "follow_up": schema.follow_up and _only(_ENDPOINT_1, schema.follow_up),
    }
    about = (
        (choices.where, choices.hold_out, choices.group, choices.split_by, dataset.all_classes),
        (choices.merged_levels, sorted(choices.merge_case)),
    )
    stored = _only(("event", "left_out", "cohort"), schema) | columns
    key = digest(dataset.file_digest, _only(_READING_1, dataset.read_options), stored, about)
    if (test := dataset.test) is None or dataset.held_out_by:
        return key
    return digest(key, test.file_digest, _only(_READING_1, test.read_options))


def _column_1(column: ColumnSchema) -> dict[str, Any]:
    """Version 1 knew neither the order of a scale nor the unit of a duration."""
    if column.description.kind == "scale" and column.levels:
        levels = read_labels(pa.array(column.levels)).categories
        column = replace(column, levels=tuple(levels))
    is_duration = column.description.kind == "duration"
    return _only(_COLUMN_1, replace(column, unit="") if is_duration else column)


def _only(names: tuple[str, ...], value: Any) -> dict[str, Any]:
    return {name: field for name, field in asdict(value).items() if name in names}
