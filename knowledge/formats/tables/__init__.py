"""Reads a table of text cells from any of the formats that people save."""

from dataclasses import replace
from pathlib import Path, PurePath

from knowledge.formats.tables.table import (
    MAX_BYTES,
    Column,
    Declared,
    Table,
    TableOptions,
    check_size,
)

__all__ = ["MAX_BYTES", "Column", "Declared", "Table", "TableOptions", "read_file", "read_table"]


def read_file(path: Path | str) -> bytes:
    check_size(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        return file.read(MAX_BYTES + 1)  # a pipe has no size


def read_table(data: bytes, file_name: str, options: TableOptions | None = None) -> Table:
    """The content decides the format, since exports often carry the wrong extension."""
    # Imported here, so that a page that only names a Table does not load the libraries.
    from knowledge.formats.tables import arff_file, delimited, layout, redcap, spss, workbook
    from knowledge.formats.text import decode

    options = options or TableOptions()
    check_size(len(data))
    if data.startswith(workbook.SIGNATURES):
        grid, sheet, sheets = workbook.read_grid(data, options.sheet)
        table = layout.find_table(grid, options)
        chosen = [f"Read the sheet “{sheet}”, the largest of {len(sheets)}."]
        notes = (*chosen, *table.notes) if len(sheets) > 1 and not options.sheet else table.notes
        table = replace(table, sheet=sheet, sheets=sheets, notes=notes)
    elif data.startswith(spss.SIGNATURES):
        table = spss.read_spss(data, options.encoding)
    else:
        text = decode(data, options.encoding)
        if arff_file.is_arff(text) or PurePath(file_name).suffix.lower() == ".arff":
            table = arff_file.read_arff(text)
        else:
            grid = delimited.read_grid(text, options.separator)
            del text
            table = layout.find_table(grid, options)
    if options.dictionary:
        dictionary = read_table(options.dictionary, "", TableOptions(encoding=options.encoding))
        table = redcap.described(table, dictionary)
    return table
