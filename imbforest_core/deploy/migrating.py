"""Bringing an older model.json up to the current format. Nothing else knows of the older ones."""

from typing import Any

import numpy as np

from imbforest_core.deploy.model import NOT_A_MODEL
from imbforest_core.errors import FileError
from imbforest_core.stored import damaged_model
from imbforest_core.trees.storage import VERSION_1_ARRAYS

FORMAT = "imbforest-model"
FORMAT_VERSION = 3
FIRST_ARRAYS = {name: np.dtype(kind).str for name, kind in VERSION_1_ARRAYS.items()}
"""Version 1 held only forests, and did not list their arrays."""

Document = dict[str, Any]


def migrated(stored: object) -> Document:
    """The document in the current version, still unchecked. Raises FileError."""
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise FileError(NOT_A_MODEL)
    version = stored.get("version")
    if type(version) is not int or not 0 < version < 2**63:
        raise damaged_model("it does not say which version of the format it is in")
    # Asked first, since a newer file's fields would all look like damage.
    if version > FORMAT_VERSION:
        raise FileError(
            f"The model is in format version {version}, and this ImbForest reads up to version "
            f"{FORMAT_VERSION}. Upgrade ImbForest to open it."
        )
    try:
        document = _from_first(stored) if version == 1 else stored
        if version < 3:  # Those models learnt from a REDCap export's rows as they stood.
            document = document | {"reading": document["reading"] | {"keep_visits": True}}
    except (KeyError, TypeError) as error:
        raise damaged_model("parts of its description are missing or not valid") from error
    # Version 3 added only fields that have defaults.
    return document | {"version": FORMAT_VERSION}


def _from_first(first: Document) -> Document:
    def column(old: Document) -> Document:
        return old | {"label": ""} | ({"merged": []} if old["type"] == "categorical" else {})

    columns, threshold = first["columns"], first["threshold"]
    # There the word stood for RFQ's own threshold, a score equal to the prevalence.
    if first["method"] == "rfq" and threshold["rule"]["kind"] == "prevalence":
        threshold = threshold | {"rule": threshold["rule"] | {"kind": "published"}}
    unknown = dict.fromkeys(("blank_share", "mean", "sd", "level_shares"))
    unknown_input = unknown | {"is_whole": False, "is_two_valued": False}
    reading = dict.fromkeys(("encoding", "delimiter", "decimal", "header_row"))
    return {name: part for name, part in first.items() if name != "forest"} | {
        "threshold": threshold,
        "columns": columns
        | {
            "predictors": list(map(column, columns["predictors"])),
            "outcome": column(columns["outcome"]),
            "follow_up": None,
            "cohort": [],
        },
        "inputs": [seen | unknown_input for seen in first["inputs"]],
        "reading": reading | {"missing": []},
        "recalibrated_on": None,
        "scorer": {"kind": "forest", "description": first["forest"], "arrays": FIRST_ARRAYS},
    }
