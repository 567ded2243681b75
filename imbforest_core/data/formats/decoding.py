"""From bytes to lines of text."""

import io

from charset_normalizer import from_bytes

from imbforest_core.data.wording import quoted
from imbforest_core.errors import FileError, SettingError

# A table has too few words to tell one legacy code page from another, so only the commonest is
# detected. The user can name any other.
_DETECTED = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SIGNATURES = {
    b"PK\x03\x04": "a workbook or zip archive (.xlsx, .ods or .zip)",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "a gzip archive (.gz)",
    b"PAR1\x15": "a Parquet file (.parquet)",
    b"$FL2": "an SPSS file (.sav)",
    b"<stata_dta>": "a Stata file (.dta)",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
}


def find_encoding(content: bytes, chosen: str | None) -> str:
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            raise FileError(
                f"The file is not text, as its name says, but {kind}. "
                "Give it the right ending, or export the table as CSV."
            )
    if chosen:
        return _checked(content, chosen)
    match = from_bytes(content, cp_isolation=_DETECTED, preemptive_behaviour=False).best()
    if match is None:
        raise FileError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a table, set its encoding or save it as “CSV UTF-8”."
        )
    return match.encoding.replace("_", "-")


def _checked(content: bytes, encoding: str) -> str:
    try:
        content.decode(encoding)
    except LookupError:
        raise SettingError(
            f"{quoted(encoding)} is not an encoding. Try utf-8, cp1250 or shift_jis."
        ) from None
    except UnicodeError:
        raise FileError(f"The file is not {quoted(encoding)} text. Set another encoding.") from None
    return encoding


def open_text(content: bytes, encoding: str) -> io.TextIOWrapper:
    """The text as a stream, with no byte-order mark and every kind of line end read as one."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if encoding == "utf-8" else encoding)
