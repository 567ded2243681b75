"""The study file: every choice and the data's digest, as readable JSON with no patient's row."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from imbforest_core import __version__
from imbforest_core.data.choices import Choices, FollowUp
from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.errors import FileError, LimitError, SettingError
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.options import ReadOptions
from imbforest_core.reading.read import file_bytes
from imbforest_core.study.analysis import Analysis, DataFile, DataOrigin, ExistingScore, Pin
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.splits import Protocol

FORMAT = "imbforest-study"
VERSION = 2
ENDING = ".study.json"
MAX_BYTES = 16 * 1024**2
_NOT_A_STUDY = "This is not an ImbForest study. Choose a file that “Save study” wrote."


@dataclass(frozen=True)
class TableOutline:
    """Enough to say how a table has changed, and nothing about any one row."""

    rows: int
    events: int
    columns: dict[str, str]
    """Each column's name, and a short checksum of all its values among the rows analysed."""

    @classmethod
    def of(cls, dataset: Dataset) -> "TableOutline":
        def checksum(values: pd.Series) -> str:
            hashes = pd.util.hash_pandas_object(values, index=False).sort_values()
            return digest(hashes.to_numpy("<u8").tobytes())[:8]

        columns = {str(name): checksum(values) for name, values in dataset.table.items()}
        return cls(dataset.rows, dataset.events, columns)


@dataclass(frozen=True)
class SavedStudy:
    analysis: Analysis
    table: TableOutline


def study_bytes(dataset: Dataset, analysis: Analysis) -> bytes:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "made_with": __version__,
        "analysis": asdict(analysis),
        "table": asdict(TableOutline.of(dataset)),
    }
    return (json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


def read_study_path(path: str | Path) -> SavedStudy:
    return read_study(file_bytes(Path(path), _check_size))


def read_study(content: bytes) -> SavedStudy:
    from imbforest_core.study.stored_study import StoredStudy

    _check_size(len(content))
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in content[:200]:
            raise FileError(_NOT_A_STUDY) from None
        raise _damaged(f"it is not valid JSON ({str(error)[:100]})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(_NOT_A_STUDY)
    if type(version := document.get("version")) is int and version > VERSION:
        raise FileError(
            f"The study is in format version {version}, and this ImbForest reads up to version "
            f"{VERSION}. Upgrade ImbForest to open it."
        )
    stored = StoredStudy.read(document, _damaged).model_dump()
    try:
        return SavedStudy(_analysis(stored["analysis"]), TableOutline(**stored["table"]))
    except SettingError as error:
        raise FileError(f"The study holds a choice that cannot be made. {error}") from error


def _analysis(stored: dict[str, Any]) -> Analysis:
    def file(part: dict[str, Any]) -> DataFile:
        return DataFile(part["name"], part["sha256"], ReadOptions(**part["reading"]))

    data, score = stored["data"], stored["existing_score"]
    follow_up = data["choices"]["follow_up"]
    choices = Choices(**data["choices"] | {"follow_up": follow_up and FollowUp(**follow_up)})
    parts: dict[str, Any] = {
        "data": DataOrigin(file(data["file"]), choices, data["test"] and file(data["test"])),
        "settings": ModelSettings(**stored["settings"]),
        "validation": Protocol(**stored["validation"]),
        "rule": Rule(**stored["rule"]),
        "existing_score": score and ExistingScore(**score),
        "pins": tuple(Pin(**pin) for pin in stored["pins"]),
    }
    return Analysis(**stored | parts)


def _damaged(fault: str) -> FileError:
    return FileError(f"The study file is damaged: {fault}. Use another copy, or mend that part.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{_NOT_A_STUDY} A study is never past {MAX_BYTES // 1024**2} MB.")
