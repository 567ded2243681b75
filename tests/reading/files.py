import io
import zipfile

import openpyxl
import pandas as pd
import xlwt


def workbook(engine="openpyxl", **sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine=engine) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sharing_one_text(text, rows):
    """A workbook that stores `text` once and shows it in every row, as Excel does."""
    with zipfile.ZipFile(io.BytesIO(workbook(data=pd.DataFrame({"a": [1]})))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    cells = (f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, rows + 1))
    sheet = f"<worksheet><sheetData>{''.join(cells)}</sheetData></worksheet>"
    files["xl/worksheets/sheet1.xml"] = sheet
    files["xl/sharedStrings.xml"] = f"<sst><si><t>{text}</t></si></sst>"
    return zipped(files)


def sheet(rows, formats=None, merged=(), ending="xlsx"):
    """A workbook of `rows`, in which `formats` gives some columns, by place, a number format."""
    formats, content = formats or {}, io.BytesIO()
    if ending == "xls":
        book = xlwt.Workbook()
        cells = book.add_sheet("Ward")
        styles = {place: xlwt.easyxf(num_format_str=code) for place, code in formats.items()}
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                cells.write(number, place, cell, styles.get(place, xlwt.Style.default_style))
    else:
        book = openpyxl.Workbook()
        for number, row in enumerate(rows, 1):
            for place, cell in enumerate(row):
                book.active.cell(number, place + 1, cell).number_format = formats.get(
                    place, "General"
                )
        for cells in merged:
            book.active.merge_cells(cells)
    book.save(content)
    return content.getvalue()
