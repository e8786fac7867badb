"""The zip file: `manifest.json`, `rows.json` and `files/`."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError
from django.db.models import FileField
from django.utils import timezone

from scoreweb.archives.tables import Row, Table, label
from scoreweb.errors import InputError
from scoreweb.projects.files import store_in

Kind = Literal["scoreweb-project", "scoreweb-backup"]
Rows = dict[Table, list[Row]]

VERSION = 1
KINDS = {"scoreweb-project": "a project archive", "scoreweb-backup": "a backup"}
MAX_MANIFEST_BYTES = 10_000


@dataclass(frozen=True)
class Limits:
    rows_bytes: int
    all_bytes: int


def write(target: IO[bytes], kind: Kind, rows: Rows) -> set[str]:
    """Returns the names of the files that rows own but that are not there."""
    manifest = {
        "format": kind,
        "version": VERSION,
        "scoreweb": version("scoreweb"),
        "made": timezone.now(),
    }
    missing = set()
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, default=str))
        labelled = {label(table): its_rows for table, its_rows in rows.items()}
        archive.writestr("rows.json", json.dumps(labelled, default=str))
        for row, column in file_cells(rows):
            try:
                archive.write(default_storage.path(row[column]), f"files/{row[column]}")
            except FileNotFoundError:
                missing.add(row[column])
    return missing


def file_cells(rows: Rows) -> Iterator[tuple[Row, str]]:
    for table, its_rows in rows.items():
        for field in table._meta.fields:
            if isinstance(field, FileField):
                yield from ((row, field.name) for row in its_rows if row.get(field.name))


class Reader:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.stored: list[str] = []

    def check(self, kind: Kind, limits: Limits | None) -> None:
        sizes = {entry.filename: entry.file_size for entry in self.archive.infolist()}
        if sizes.get("manifest.json", MAX_MANIFEST_BYTES) >= MAX_MANIFEST_BYTES:
            raise InputError(f"This zip file is not {KINDS[kind]} of ScoreWeb.")
        manifest = json.loads(self.archive.read("manifest.json"))
        if manifest["format"] != kind:
            raise InputError(f"This is {KINDS[manifest['format']]}, and not {KINDS[kind]}.")
        if manifest["version"] > VERSION:
            raise InputError("A newer ScoreWeb wrote this file. Upgrade this one first.")
        if limits and (
            sizes["rows.json"] > limits.rows_bytes or sum(sizes.values()) > limits.all_bytes
        ):
            raise InputError(
                f"This archive unpacks to more than {limits.all_bytes >> 20:,} MB, or its rows to "
                f"more than {limits.rows_bytes >> 20:,} MB. An administrator can import it with "
                "“scoreweb import_project”."
            )

    def rows(self, tables: list[Table]) -> Rows:
        known = {label(table): table for table in tables}
        found = json.loads(self.archive.read("rows.json"))
        return {known[name]: its_rows for name, its_rows in found.items()}

    def store_files(self, rows: Rows, skip_missing: bool = False) -> None:
        """Each file gets a new name, so that no row can claim a file that is not its own."""
        entries, taken = set(self.archive.namelist()), set()
        for row, column in file_cells(rows):
            entry = f"files/{row[column]}"
            if skip_missing and entry not in entries:
                continue
            if entry in taken:
                raise ValueError("two rows own one file")
            taken.add(entry)
            suffix = re.search(r"(\.[A-Za-z0-9]{1,10}){0,2}\Z", entry)
            with self.archive.open(entry) as content:
                row[column] = store_in("imported", suffix[0] if suffix else "", content)
            self.stored.append(row[column])


DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, RuntimeError),  # the zip file
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),  # the shape of its JSON
    *(ValidationError, DataError, IntegrityError),  # the rows
)


@contextmanager
def reading(source: IO[bytes], kind: Kind, limits: Limits | None = None) -> Iterator[Reader]:
    """If the block fails, the files that it stored are taken back."""
    try:
        with ZipFile(source) as archive:
            reader = Reader(archive)
            try:
                reader.check(kind, limits)
                yield reader
            except BaseException:
                for name in reader.stored:
                    default_storage.delete(name)
                raise
    except DAMAGE as error:
        raise InputError(
            f"This file is damaged, or is not {KINDS[kind]} of ScoreWeb "
            f"({type(error).__name__}: {str(error)[:200]}). Nothing was changed."
        ) from error
