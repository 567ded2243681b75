"""From bytes to lines of text."""

import codecs
import io
import json
import re
from dataclasses import replace
from itertools import islice

from imbforest_core.errors import FileError, SettingError
from imbforest_core.reading.table import Reading
from imbforest_core.text import listed, quoted

# The library gives the web's names, which stand for more characters than Python's do.
_SUPERSETS = {
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "windows-874": "cp874",
}
_SAMPLE_LINES = 2000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_GARBLED = re.compile(r"[A-Za-z]([‚ƒ„†‡ˆ‰‹›™“”§¶¤¢ŠŽŸŒ\x80-\x9f])[a-z]")
"""What the accents of an old Mac or of MS-DOS become in a Windows code page."""
_REMEDY = (
    "set its encoding or save it as “CSV UTF-8”. Excel's “CSV (Macintosh)” is mac-roman, and its "
    "“CSV (MS-DOS)” is cp850."
)


def text_reading(content: bytes, chosen: str | None) -> Reading:
    """The encoding, in which all of `content` is sure to decode, and a warning if it is a guess."""
    name = chosen or (json.detect_encoding(content) if is_unicode(content) else _guess(content))
    try:
        name = codecs.lookup(name).name.removesuffix("-sig")
        stream = open_text(b"" if name == "utf-8" and content.isascii() else content, name)
        while stream.read(1 << 22):
            pass
    except LookupError:
        raise SettingError(
            f"{quoted(name)} is not an encoding. Try utf-8, cp1250 or shift_jis."
        ) from None
    except UnicodeError:
        raise FileError(
            f"The file is not text in {quoted(name)} throughout. It may be cut short; "
            f"if not, {_REMEDY}"
        ) from None
    reading = Reading("text", encoding=name)
    if chosen:
        return reading
    start = open_text(content, name).read(10_000)
    if len(_CONTROL.findall(start.replace("\0", ""))) > max(2, len(start) / 50):
        raise FileError(
            "The file is not text, nor is its ending that of a known format. If it is a table, "
            "set its encoding or export it as “CSV UTF-8”."
        )
    if name.startswith("utf"):
        return reading
    cells = re.split(r'[,;|\t\r\n"]+', _beyond_ascii(content).decode(name, "replace"))
    words = list(dict.fromkeys(cell for cell in cells if not cell.isascii()))
    if 2 * len(garbled := list(filter(_GARBLED.search, words))) >= len(words) > 0:
        raise FileError(
            f"The file's accents come out garbled, as in {quoted(garbled[0])}, so {_REMEDY}"
        )
    warning = (
        f"The file is not in UTF-8, so its encoding was guessed: {name}, which gives "
        f"{listed(words[:3], most=3)}. If that looks wrong, {_REMEDY}"
    )
    return replace(reading, warnings=(warning,))


def is_unicode(content: bytes) -> bool:
    """Text in an old code page is next to never valid UTF-8, nor starts as UTF-16 does."""
    if content.isascii():
        return True
    try:
        content.decode("utf-8")
    except UnicodeError:
        return json.detect_encoding(content) != "utf-8"
    return True


def _guess(content: bytes) -> str:
    """With Firefox's detector, which was made for texts as short as a table's few words."""
    from chardetng_py import detect

    found = detect(sample := _beyond_ascii(content)).lower()
    # It takes short Turkish for Icelandic, whose ð, þ and ý stand where ğ, ş and ı do.
    letters = set(sample.decode("cp1252", "ignore").lower())
    if found == "windows-1252" and letters & set("ðþý") and not letters & set("áéíóúæšž"):
        return "cp1254"
    return _SUPERSETS.get(found, found)


def _beyond_ascii(content: bytes) -> bytes:
    lines = (line for line in io.BytesIO(content) if not line.isascii())
    return b"".join(islice(lines, _SAMPLE_LINES))


def open_text(content: bytes, encoding: str | None) -> io.TextIOWrapper:
    """The text as a stream, with no byte-order mark and every kind of line end read as one."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if encoding == "utf-8" else encoding)
