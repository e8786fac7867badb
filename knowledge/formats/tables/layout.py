"""Finds the table among a file's rows: its header, and the titles, units and totals around it.

A row at either end is judged by whether its cells look like the others in their columns.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from knowledge.engine.spelling import fold, quoted
from knowledge.formats.tables.grid import Grid, Integers
from knowledge.formats.tables.table import (
    QUOTE,
    Column,
    Table,
    TableOptions,
    rows_text,
    text_column,
    unique_names,
)
from knowledge.formats.tables.words import UNKNOWN_WORDS
from scoreweb.errors import InputError

EDGE = 40  # titles and footers are looked for in this many rows at each end
NUMBER = re.compile(r"[<>≤≥]?=? ?[-+−]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)? ?%?")
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|mittelwert|moyenne|median|count"
    r"|min|max|minimum|maximum|sd|std|stdev)\b[^a-z]*( ?(rows|cases|patients|records)\b.*)?"
)


@dataclass
class Fit:
    """How the cells of one row compare with their columns."""

    numbers: int = 0  # numbers among numbers
    repeats: int = 0  # values that their column has elsewhere too
    words: int = 0  # words among numbers
    strays: int = 0  # numbers among words
    rarities: int = 0  # words met only here, in a column whose values repeat

    @property
    def fits(self) -> int:
        return self.numbers + self.repeats


class Judge:
    def __init__(self, grid: Grid, rows: Integers) -> None:
        spread = rows[:: max(1, len(rows) // 200)]
        sample = [grid.row(row) for row in np.unique([*rows[:EDGE], *spread, *rows[-EDGE:]])]
        self.grid = grid
        self.seen = [Counter(filter(None, cells)) for cells in zip_longest(*sample, fillvalue="")]
        self.width = sum(1 for seen in self.seen if seen)
        self.kinds = [self.kind(seen) for seen in self.seen]

    @staticmethod
    def kind(seen: Counter[str]) -> str:
        answers = Counter({text: n for text, n in seen.items() if fold(text) not in UNKNOWN_WORDS})
        numbers = sum(count for text, count in answers.items() if NUMBER.fullmatch(text))
        if numbers and numbers >= answers.total() / 2:
            return "number"
        return "choice" if len(answers) <= answers.total() / 2 else "text"

    def cells(self, row: int) -> list[str]:
        return [cell for cell in self.grid.row(row) if cell]

    def fit(self, row: int) -> Fit:
        fit = Fit()
        for cell, kind, seen in zip(self.grid.row(row), self.kinds, self.seen, strict=False):
            if not cell or fold(cell) in UNKNOWN_WORDS:
                continue
            is_number = NUMBER.fullmatch(cell)
            if kind == "number" and is_number:
                fit.numbers += 1
            elif seen[cell] > (2 if kind == "number" else 1):
                fit.repeats += 1
            elif kind == "number":
                fit.words += 1
            elif kind == "choice" and is_number:
                fit.strays += 1
            elif kind == "choice":
                fit.rarities += 1
        return fit

    def is_data(self, row: int) -> bool:
        fit, cells = self.fit(row), self.cells(row)
        if fit.words and len(set(cells)) == len(cells) and not fit.repeats:
            return False  # such as “id, 1, 2, 3” above the items of a questionnaire
        if len(cells) == 1 and self.width > 2 and self.grid.widths[row] == 1:
            return False
        return fit.numbers > fit.words or fit.repeats > 2 * (len(cells) - fit.fits)

    def is_units(self, row: int) -> bool:
        fit, cells = self.fit(row), self.cells(row)
        if all(not cell.strip("-–—=_:") for cell in cells):
            return True
        wordy = any(not re.search(r"\d", cell) for cell in cells)
        return not fit.numbers and fit.words > max(fit.repeats, self.width > 1) and wordy

    def is_footer(self, row: int) -> bool:
        fit, cells = self.fit(row), self.cells(row)
        if SUMMARY.fullmatch(fold(cells[0])) and not fit.repeats and self.labels_itself(row):
            return True
        if fit.strays > max(1, fit.repeats + fit.rarities):
            return True
        if fit.fits or self.width < 2:
            return False
        if len(cells) > max(2, self.width / 2) or all(fold(c) in UNKNOWN_WORDS for c in cells):
            return False
        if self.grid.widths[row] < self.width or self.follows_gap(row):
            return True
        return len(cells) == 1 and bool(fit.words or " " in cells[0])

    def labels_itself(self, row: int) -> bool:
        """Whether its first text stands nowhere else in that column, as “Total” would."""
        position, text = next(each for each in enumerate(self.grid.row(row)) if each[1])
        return self.seen[position][text] == 1

    def follows_gap(self, row: int) -> bool:
        grid = self.grid
        return bool(not grid.filled[row - 1] or grid.lines[row] - grid.lines[row - 1] > 1)


def find_table(grid: Grid, options: TableOptions) -> Table:
    rows = np.flatnonzero(grid.filled)
    if not len(rows):
        raise InputError("The file is empty.")
    judge = Judge(grid, rows)
    header, start = find_header(judge, rows, options.header_row)
    end = find_end(judge, rows, start, options.footer_rows)
    titles = [row for row in rows[:start] if row != header]
    notes = [*left_out(judge, titles, "a title or units"), *left_out(judge, list(rows[end:]))]
    names = [] if header is None else grid.row(header)
    body = rows[start:end]
    if header is None:
        notes.append("No header row was found, so the columns are numbered.")
    elif not len(body):
        # A form with no answers is a row of bare separators.
        body = np.flatnonzero((np.arange(len(grid.lines)) > header) & (grid.widths > 1))
        body = body[grid.filled[body] == 0]
    else:
        first = np.asarray(grid.column(0, body).to_numpy(zero_copy_only=False) == names[0])
        repeats = [row for row in body[first][:1000] if grid.row(row) == names]
        notes += left_out(judge, repeats, "the header again")
        body = np.setdiff1d(body, repeats).astype(np.int64)
    if not len(body):
        raise InputError("The file has a header, but no rows below it.")
    notes += check_widths(grid, body, names)
    columns, renamed = cut_columns(grid, body, names)
    return Table(columns, grid.lines[body], (*notes, *renamed), has_header=header is not None)


def find_header(judge: Judge, rows: Integers, line: int | None) -> tuple[int | None, int]:
    """The header's row in the grid, and the position in `rows` at which the data start."""
    if line == 0:
        return None, 0
    if line is not None:
        if not (found := np.flatnonzero(judge.grid.lines[rows] == line)).size:
            raise InputError(f"Row {line} is empty or past the end, so it cannot be the header.")
        position = int(found[0])
    else:
        edge = rows[:EDGE]
        leading = next((at for at, row in enumerate(edge) if judge.is_data(row)), len(edge))
        spans = [len(set(judge.cells(row))) for row in edge[:leading]]
        if not spans or max(spans) <= judge.width / 2:
            return None, leading if leading < len(edge) else 0
        position = next(at for at, span in enumerate(spans) if span >= 0.75 * max(spans))
    start = position + 1
    while start < min(len(rows) - 1, position + 4) and judge.is_units(rows[start]):
        start += 1
    return int(rows[position]), start


def find_end(judge: Judge, rows: Integers, start: int, footer_rows: int | None) -> int:
    if footer_rows is not None:
        return max(start, len(rows) - max(0, footer_rows))
    end = len(rows)
    while end > max(start + 1, len(rows) - EDGE) and judge.is_footer(rows[end - 1]):
        end -= 1
    return end


def left_out(judge: Judge, rows: list[int], what: str = "a footer") -> list[str]:
    if not rows:
        return []
    start = quoted([" ".join(judge.cells(rows[0]))])
    return [f"Left out {rows_text(judge.grid.lines[rows])}, as {what}.{QUOTE}{start}."]


def check_widths(grid: Grid, body: Integers, names: list[str]) -> list[str]:
    """A row with a cell too many or too few would put its answers under the wrong questions."""
    widths = grid.widths[body]
    usual = len(names) or int(np.bincount(widths).argmax())
    for row in body[widths > usual]:
        if any(grid.row(row)[usual:]):
            raise InputError(
                f"Row {grid.lines[row]} has {grid.widths[row]} cells, but the table has {usual} "
                "columns. A cell that holds the separator, such as a decimal comma, needs quotes "
                "around it; and every column needs a cell in the header."
            )
    needed = max((at for at, name in enumerate(names, 1) if name), default=usual)
    short = body[widths < needed]
    if 0 < len(short) < 3:
        raise InputError(
            f"Row {grid.lines[short[0]]} has {grid.widths[short[0]]} cells, but the table has "
            f"{needed} columns. Add the missing separators, or check that the file is complete."
        )
    if len(short):
        return [f"The last cells of {rows_text(grid.lines[short])} are missing, and read as empty."]
    return []


def cut_columns(
    grid: Grid, body: Integers, names: list[str]
) -> tuple[tuple[Column, ...], list[str]]:
    width = max(len(names), int(grid.widths[body].max()))
    padded = names + [""] * (width - len(names))
    unique, notes = unique_names(padded)
    columns = []
    for position, name in enumerate(unique):
        column = text_column(name, grid.column(position, body))
        if padded[position] or not names:
            columns.append(column)
        elif any(column.texts()):
            # An unnamed first column is the row number that R and pandas write.
            role = "ignored" if position == 0 else ""
            declared = replace(column.declared, role=role, reason="it has no name")
            columns.append(replace(column, declared=declared))
    while not names and len(columns) > 1 and not any(columns[-1].texts()):
        columns.pop()
    return tuple(columns), notes
