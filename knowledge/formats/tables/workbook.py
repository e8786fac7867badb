"""Excel and OpenDocument workbooks."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from knowledge.engine.spelling import Spellings, suggestion
from knowledge.formats.tables.grid import Grid, collect
from knowledge.formats.tables.layout import find_table
from knowledge.formats.tables.table import SheetError, Table, TableOptions, check_shape
from scoreweb.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED = 800 * 1024**2
FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


def read_workbook(data: bytes, options: TableOptions) -> Table:
    grid, sheet, sheets = read_grid(data, options.sheet)
    try:
        table = find_table(grid, options)
    except InputError as error:
        raise SheetError(str(error), sheet, sheets) from error
    notes = table.notes
    if len(sheets) > 1 and not options.sheet:
        notes = (f"Read the sheet “{sheet}”, the largest of {len(sheets)}.", *notes)
    return replace(table, sheet=sheet, sheets=sheets, notes=notes)


def read_grid(data: bytes, name: str) -> tuple[Grid, str, tuple[str, ...]]:
    """The named sheet, or else the largest visible one, with its name and those of all sheets."""
    try:
        if data.startswith(b"PK"):
            check_archive(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = tuple(each.name for each in sheets)
        wanted = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if name:
            if not (found := Spellings((each, ()) for each in names).find(name)):
                raise InputError(f"The workbook has no sheet “{name}”. {suggestion(name, names)}")
            wanted = [found]
        if not wanted:
            raise InputError("The workbook has no visible sheet with cells.")
        loaded = (book.get_sheet_by_name(each) for each in wanted)
        sheet = max(loaded, key=lambda each: each.height * each.width)
        check_shape(sheet.height, sheet.width)
        return collect(numbered_rows(sheet)), sheet.name, names
    except PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without it.") from error
    except (CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from error


def check_archive(data: bytes) -> None:
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(
                f"The workbook unpacks to more than the limit of {MAX_UNPACKED // 1024**2} MB. "
                "Save the sheet with the cases as CSV."
            )
        if not any(name.endswith((".xml", ".bin")) for name in archive.namelist()):
            raise InputError("This is a ZIP archive. Unpack it, and choose the file of cases.")
        for member in archive.infolist():
            with archive.open(member) as content:
                check_member(content)


def check_member(content: IO[bytes]) -> None:
    """A sheet is held as a full rectangle, so one far cell in a tiny file can fill the memory.

    Reading to the end also shows a member that is larger than the archive says.
    """
    rows = columns = 0
    chunk = b""
    while more := content.read(1024**2):
        chunk = chunk[-100:] + more
        if cells := FILLED_CELL.findall(chunk):
            columns = max(columns, *map(column_number, {letters for letters, _ in cells}))
            rows = max(rows, int(cells[-1][1]))
            check_shape(rows, columns)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def numbered_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """A cell that is merged down a column holds for each of its rows."""
    if not sheet.start:
        return
    merged: dict[int, list[tuple[int, int]]] = {}  # by its top row: its column and its bottom row
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right:
            merged.setdefault(top, []).append((left - sheet.start[1], bottom))
    held: dict[int, tuple[str, int]] = {}
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(rows):
        cells = [cell if type(cell) is str else cell_text(cell) for cell in row]
        held = {at: each for at, each in held.items() if each[1] >= index}
        held |= {at: (cells[at], end) for at, end in merged.get(index, ()) if 0 <= at < len(cells)}
        for at, (text, _) in held.items():
            cells[at] = text
        yield index + 1, cells


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # a spreadsheet's own precision: 0.1 + 0.2 shows as 0.3
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
