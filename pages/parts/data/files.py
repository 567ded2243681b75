"""Which table is loaded, and how its file is read."""

from dataclasses import replace
from typing import Any

import streamlit as st

from imbforest_core import limits
from imbforest_core.data.overview import first_cells
from imbforest_core.examples.samples import SAMPLES
from imbforest_core.examples.simulations import SIMULATIONS
from imbforest_core.reading.formats.redcap import has_visits
from imbforest_core.reading.options import DELIMITERS, MARK_NAMES, MissingCode
from imbforest_core.reading.read import account_of, is_text_file
from imbforest_core.reading.table import Reading
from imbforest_core.text import counted, quoted
from pages.parts.data.controls import show_refusal_at, showing
from pages.shell import sources, text
from pages.shell.linking import with_default
from pages.shell.sources import Part, Source, Upload, in_use
from pages.shell.uploads import ask_for_file

AUTOMATIC = "Automatic"
_FORMATS = (
    "CSV, TSV or space-aligned text (also gzipped or zipped), Excel, ODS, Parquet, SPSS, Stata, "
    f"SAS, ARFF or KEEL, up to {limits.MAX_FILE_BYTES // 1024**2} MB. It is kept in memory only, "
    "and nobody else sees it."
)
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, unmarked",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Macintosh)",
    "cp850": "Western (MS-DOS)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp874": "Thai",
    "euc_jp": "Japanese (EUC-JP)",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "cp949": "Korean",
}


def choose_table() -> None:
    titles = {key: sample.title for key, sample in SAMPLES.items()}
    titles |= {key: f"Simulated: {simulation.title}" for key, simulation in SIMULATIONS.items()}
    with_default(
        st.selectbox,
        "Sample",
        list(titles),
        format_func=titles.__getitem__,
        placeholder="Choose a sample instead",
        **showing("data_sample", in_use().loaded.sample_key, sources.open_sample),
    )
    uploader("Or upload your own table", "file")
    if upload := in_use().loaded.uploads.get("file"):
        _show_file(upload, in_use().table.reading)


def _sheet_names(reading: Reading) -> dict[str, str]:
    sizes = dict(zip(reading.sheets, reading.sheet_sizes, strict=False))
    return {
        name: f"{name} ({counted(sizes[name][0], 'row')}, {counted(sizes[name][1], 'column')})"
        if name in sizes
        else name
        for name in reading.sheets
    }


def _show_file(upload: Upload, reading: Reading) -> None:
    """The file's name, with whichever choice about its reading is most likely to be wrong."""
    name = f"**{text.literal(upload.name)}**"
    encoding = reading.encoding or "utf"
    if len(reading.sheets) > 1:
        sheets = _sheet_names(reading)
        with_default(
            st.selectbox,
            f"Sheet of {name}",
            list(sheets),
            format_func=sheets.__getitem__,
            **showing("data_sheet", reading.sheet, lambda sheet: sources.read_again(sheet=sheet)),
        )
    elif upload.options.encoding or not encoding.startswith(("utf", "ascii")):
        encodings = {encoding: encoding} | _ENCODINGS
        with_default(
            st.selectbox,
            f"Encoding of {name}",
            list(encodings),
            format_func=encodings.__getitem__,
            help="The file does not say. If its letters look wrong, choose its language here.",
            **showing("data_encoding", encoding, lambda it: sources.read_again(encoding=it)),
        )
    else:
        st.caption(
            f"In use: {name}" + f", sheet {text.literal(reading.sheet)}" * bool(reading.sheet)
        )


def choose_missing_codes() -> None:
    if "file" not in in_use().loaded.uploads:
        return
    declared = [str(code) for code in in_use().table.options.missing]
    with_default(
        st.multiselect,
        "Codes that mean “missing”",
        declared,
        accept_new_options=True,
        placeholder="Type a code, such as -99 or lactate=9999",
        help="A bare value counts in every column, and column=value in one. A saved model "
        "remembers them.",
        **showing(
            "data_missing",
            declared,
            lambda codes: sources.read_again(
                at="codes", missing=tuple(map(MissingCode.parse, codes))
            ),
        ),
    )
    show_refusal_at("codes")


def show_reading(part: Part) -> None:
    loaded = in_use().loaded
    table = loaded.tables[part]
    st.markdown(f"**{text.literal(table.name)}**: {text.literal(account_of(table))}")
    if part in loaded.uploads:
        reading_form(loaded, part, f"data_reading_{part}")


def uploader(label: str, part: Part, place: str = "data") -> None:
    def take(name: str, content: bytes) -> None:
        base = Source() if part == "file" else in_use().loaded
        sources.read_upload(base, part, Upload(name, content))

    ask_for_file(label, f"{place}_{part}", take, _FORMATS)


def reading_form(source: Source, part: Part, key: str) -> None:
    """The overrules that apply to one uploaded file."""
    upload, table = source.uploads[part], source.tables.get(part)
    key = f"{key}_{in_use().revision}"
    fields = _reading_fields(upload, table.reading if table else None)
    if table and has_visits(table.cells):
        fields["keep_visits"] = "A row for each visit", {}
    if not fields:
        return

    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, names) in fields.items():
            now = getattr(upload.options, name)
            if name == "keep_visits":
                st.checkbox(label, now, key=f"{key}_{name}")
                continue
            if name == "header_row":
                st.number_input(
                    label,
                    0,
                    None,
                    now,
                    placeholder=AUTOMATIC,
                    key=f"{key}_{name}",
                    width=140,
                    help="The row that holds the column names, or 0 if there is none.",
                )
                continue
            shown = {"": AUTOMATIC} | names | ({now: now} if now and now not in names else {})
            st.selectbox(
                label,
                list(shown),
                list(shown).index(now or ""),
                shown.__getitem__,
                key=f"{key}_{name}",
                width=280 if name in ("sheet", "encoding") else 140,
            )
        arguments = key, list(fields), part, source is in_use().request
        st.form_submit_button("Read again", on_click=_read_again, args=arguments)


# Streamlit keeps a callback for the whole session, so these look their table up and hold none.
def _read_again(key: str, names: list[str], part: Part, was_refused: bool) -> None:
    if (source := in_use().request if was_refused else in_use().loaded) is None:
        return
    chosen = {name: st.session_state[f"{key}_{name}"] for name in names}
    changes: dict[str, Any] = {name: None if v == "" else v for name, v in chosen.items()}
    options = replace(source.uploads[part].options, **changes)
    sources.read_upload(source, part, replace(source.uploads[part], options=options))


def _retry_with_outcome(key: str) -> None:
    if (request := in_use().request) is not None:
        fresh = replace(
            request.choices, outcome=st.session_state[key], events=(), left_out=(), follow_up=None
        )
        sources.ask(request.revised(choices=fresh, new_part="file"))


def _reading_fields(upload: Upload, reading: Reading | None) -> dict[str, tuple[str, dict]]:
    """Each overrule's label and choices. For a file that was not read, its name must decide."""
    is_text = reading.encoding is not None if reading else is_text_file(upload.name, upload.content)
    sheets = reading.sheets if reading else ()
    fields: dict[str, tuple[str, dict]] = {}
    if reading and sheets:
        fields["sheet"] = "Sheet", _sheet_names(reading)
    if sheets or is_text:
        fields["header_row"] = "Header row", {}
    if is_text:
        if reading is None or reading.delimiter:
            fields["delimiter"] = "Delimiter", DELIMITERS
        fields["encoding"] = "Encoding", _ENCODINGS
    if fields or reading:
        fields["decimal"] = "Decimal mark", MARK_NAMES
    return fields


def show_refusal() -> None:
    """Why the last request was not met and, for a file, other ways to read it."""
    request = in_use().request
    if request is None or request.error is None or request.at or request.question:
        return
    part = request.new_part
    file = ""
    if part:
        name, sheet = request.uploads[part].name, request.uploads[part].options.sheet
        file = f"{f'The sheet {quoted(sheet)} of ' if sheet else ''}{name} was not loaded. "
    text.show_error(f"{file}{request.error} The data below are unchanged.")
    if part is None:
        st.button("Dismiss", key="data_dismiss", on_click=sources.ask, args=(None,))
        return
    with st.container(border=True):
        reading_form(request, part, "data_retry")
        if part == "file" and (table := request.tables.get(part)):
            st.caption(text.literal(account_of(table)))
            st.dataframe(first_cells(table, 5), hide_index=True)
            key = f"data_retry_outcome_{in_use().revision}"
            st.selectbox(
                "Its outcome",
                list(table.cells),
                None,
                key=key,
                on_change=_retry_with_outcome,
                args=(key,),
            )
        st.button("Keep the data below", on_click=sources.ask, args=(None,))
