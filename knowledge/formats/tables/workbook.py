"""Excel and OpenDocument workbooks."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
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
from knowledge.formats.tables.table import MAX_CELLS, check_shape
from scoreweb.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED = 800 * 1024**2
DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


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
        loaded = (book.get_sheet_by_name(each, load_merged_cells=False) for each in wanted)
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
        for member in archive.infolist():
            with archive.open(member) as content:
                check_member(content)


def check_member(content: IO[bytes]) -> None:
    """A sheet is held as a full rectangle, so one far cell in a tiny file can fill the memory.

    Reading to the end also shows a member that is larger than the archive says.
    """
    chunk = content.read(1024**2)
    stated = DIMENSION.search(chunk)
    trusted = stated and column_number(stated[1]) * int(stated[2]) <= MAX_CELLS
    rows = columns = 0
    while chunk:
        if not trusted and (cells := FILLED_CELL.findall(chunk)):
            columns = max(columns, *map(column_number, {letters for letters, _ in cells}))
            rows = max(rows, int(cells[-1][1]))
            check_shape(rows, columns)
        chunk = content.read(1024**2)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def numbered_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.height:
        rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for line, row in enumerate(rows, 1):
            yield line, [cell if type(cell) is str else cell_text(cell) for cell in row]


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
