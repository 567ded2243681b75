"""The study file: every choice and the data's digest, as readable JSON with no patient's row."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Final, Literal

import pandas as pd

from imbforest_core import __version__
from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.errors import FileError, LimitError, SettingError
from imbforest_core.reading.read import file_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.migrating import upgrade_from_1

FORMAT = "imbforest-study"
VERSION: Final = 2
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
    """The file's own fields. One that is left out has its default, so a release may add any."""

    format: str
    version: Literal[1, 2]
    made_with: str
    analysis: Analysis
    table: TableOutline


def study_bytes(dataset: Dataset, analysis: Analysis) -> bytes:
    document = asdict(SavedStudy(FORMAT, VERSION, __version__, analysis, TableOutline.of(dataset)))
    return (json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


def read_study_path(path: str | Path) -> SavedStudy:
    return read_study(file_bytes(Path(path), _check_size))


def read_study(content: bytes) -> SavedStudy:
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
    try:
        if version == 1:
            upgrade_from_1(document)
    except (KeyError, TypeError, AttributeError):
        raise _damaged("a part of its “analysis” is missing") from None
    return _checked(document)


def _checked(document: dict[str, Any]) -> SavedStudy:
    # Late, so that nothing else waits for pydantic.
    from pydantic import TypeAdapter, ValidationError

    from imbforest_core.stored import first_fault

    try:
        return TypeAdapter(SavedStudy).validate_json(
            json.dumps(document), strict=True, extra="forbid"
        )
    except ValidationError as error:
        if isinstance(cause := error.errors()[0].get("ctx", {}).get("error"), SettingError):
            raise FileError(f"The study holds a choice that cannot be made. {cause}") from error
        raise _damaged(first_fault(error)) from error


def _damaged(fault: str) -> FileError:
    return FileError(f"The study file is damaged: {fault}. Use another copy, or mend that part.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{_NOT_A_STUDY} A study is never past {MAX_BYTES // 1024**2} MB.")
