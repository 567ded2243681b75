"""How the JSON of a saved file is checked: strictly, by pydantic, with one clear error.

Import this only where a file is read or written, so that nothing else waits for pydantic.
"""

import json
from collections.abc import Callable, Hashable, Sequence
from operator import methodcaller
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from imbforest_core.errors import FileError
from imbforest_core.text import printable, quoted

Items = TypeVar("Items", bound=Sequence[Hashable])


def distinct(items: Items) -> Items:
    if len(set(items)) != len(items):
        raise ValueError("a name or label is repeated")
    return items


Count = Annotated[int, Field(ge=0, lt=2**63)]
Share = Annotated[float, Field(ge=0, le=1)]
InnerShare = Annotated[float, Field(gt=0, lt=1)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Labels = Annotated[tuple[str, ...], AfterValidator(distinct)]


class Record(BaseModel):
    """One JSON object. Nothing is converted, and an unknown field, NaN or infinity is refused.

    A validator refuses by raising ValueError with a clause, such as "a class is also left out".
    """

    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def read(cls, stored: Any, damaged: Callable[[str], FileError]) -> Self:
        """From plain JSON types. `damaged` makes the error from a clause naming the first fault."""
        try:
            # As JSON, where a list may stand for a tuple and 1 for 1.0. `item` is NumPy's.
            text = json.dumps(stored, default=methodcaller("item"))
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise damaged(first_fault(error)) from error

    @classmethod
    def fields_of(cls, source: object) -> dict[str, Any]:
        """Those attributes of `source` that this record stores."""
        return {name: getattr(source, name) for name in cls.model_fields}


def first_fault(error: ValidationError) -> str:
    fault = error.errors(include_url=False, include_input=False)[0]
    names = [quoted(step) for step in fault["loc"] if isinstance(step, str) and "[" not in step]
    where = " in ".join(reversed(names[-2:])) or "its JSON"
    if fault["type"] == "value_error":
        return printable(fault["ctx"]["error"])
    if fault["type"] == "missing":
        return f"{where} is missing"
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{where} is unknown"
    return f"{where} is not valid ({printable(fault['msg'])[:150]})"


def damaged_model(fault: str) -> FileError:
    return FileError(f"The saved model is damaged: {fault}. Use another copy, or fit it again.")
