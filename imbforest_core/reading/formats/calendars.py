"""The dates and durations of SPSS, Stata and SAS, which are numbers with a display format.

The library's own conversion refuses the whole file for one impossible date, knows no months or
quarters, and drops the whole days of a duration.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imbforest_core.reading.cells import TEXT
from imbforest_core.reading.description import Description
from imbforest_core.reading.formats.typed import frame_column
from imbforest_core.reading.formats.variables import Variable
from imbforest_core.reading.notations import as_duration

_DAY_SECONDS = 86_400
_MONTH_SECONDS = 365.2425 / 12 * _DAY_SECONDS
_LONGEST_SECONDS = 1e12
# Parts of "2024-02-29 13:05:09".
_MONTH, _DAY, _CLOCK, _MOMENT, _DURATION = (0, 7), (0, 10), (11, 19), (0, 19), None
_WIDTH = r"\d*(\.\d*)?"
_SAS_DAYS = (
    "DATE|(WEEK|WORD)DAT[EX]|(MMDDYY|DDMMYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|"
    "(IS|E|B)8601DA|[A-Z]{3}DF(DD|DE|MY|WDX|WKX)|NLDATE([LMSW]|Y[MQW][LMS]?)?|NENGO|MINGUO"
)
_SAS_MOMENTS = (
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YYQC)|(IS|E|B)8601(D[NTXZ]|LX)|"
    "[A-Z]{3}DFDT|NLDATM(AP|DT|[LMSW])?"
)
# A whole display format, the seconds in its unit, and the part shown. A SAS user's own format
# may start like any of these.
_FORMATS = {
    "SPSS": (
        (f"(DATETIME|YMDHMS){_WIDTH}", 1, _MOMENT),
        (f"([AEJS]?DATE|MOYR|QYR|WKYR){_WIDTH}", 1, _DAY),
        (f"[DM]?TIME{_WIDTH}", 1, _DURATION),
    ),
    "Stata": (
        ("%-?t[cC][Hh][Hh].*", 0.001, _CLOCK),
        ("%-?t[cC].*", 0.001, _MOMENT),
        ("%-?t?d.*", _DAY_SECONDS, _DAY),
        ("%-?tm.*", _MONTH_SECONDS, _MONTH),
        ("%-?tq.*", 3 * _MONTH_SECONDS, _MONTH),
        ("%-?th.*", 6 * _MONTH_SECONDS, _MONTH),
    ),
    "SAS": (
        (f"({_SAS_MOMENTS}){_WIDTH}", 1, _MOMENT),
        (f"({_SAS_DAYS}){_WIDTH}", _DAY_SECONDS, _DAY),
        (f"(TIME|HHMM|TOD|TIMEAMPM|NLTIME|(IS|E|B)8601TM){_WIDTH}", 1, _CLOCK),
    ),
}


def read_calendar(column: pd.Series, package: str, display: str) -> Variable | None:
    """The column as text if it holds dates or times, with null for any that no calendar has."""
    display = display if package == "Stata" else display.upper()
    found = next((row for row in _FORMATS[package] if re.fullmatch(row[0], display)), None)
    if found is None or not pd.api.types.is_numeric_dtype(column):
        return None
    _, unit, shown = found
    seconds = column.to_numpy(float) * unit
    # SAS shows a time of day and a duration alike, but no clock passes 24 hours.
    is_no_clock = package == "SAS" and shown == _CLOCK and (seconds > _DAY_SECONDS).any()
    if shown is _DURATION or is_no_clock:
        written = [as_duration(x) if abs(x) < _LONGEST_SECONDS else None for x in seconds.tolist()]
        return Variable(pa.array(written, TEXT), Description("duration"))
    epoch = np.datetime64("1582-10-14" if package == "SPSS" else "1960-01-01", "s")
    # Months differ in length, so each is taken at its middle.
    seconds = seconds + epoch.astype(int) + _MONTH_SECONDS / 2 * (shown == _MONTH)
    first, last = np.array(["1000", "10000"], "datetime64[s]").astype(int)
    possible = (seconds >= first) & (seconds < last)
    moments = np.where(possible, seconds, 0).round().astype("datetime64[s]")
    cells = pc.utf8_slice_codeunits(pa.array(moments, mask=~possible).cast(TEXT), *shown)
    return Variable(cells, Description("date"), None if shown == _CLOCK else frame_column(column))
