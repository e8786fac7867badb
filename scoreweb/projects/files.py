"""Files that a row owns. A file is whole before a row names it, and is deleted with the row."""

import secrets
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage

from scoreweb.projects.models import Project


def store(project: Project, suffix: str, content: bytes | IO[bytes]) -> str:
    """Write a new file, outside any transaction, and return the name to put in a FileField."""
    return store_in(str(project.pk), suffix, content)


def store_in(folder: str, suffix: str, content: bytes | IO[bytes]) -> str:
    name = f"{folder}/{secrets.token_hex(16)}{suffix}"
    file: File[bytes] = ContentFile(content) if isinstance(content, bytes) else File(content)
    try:
        return default_storage.save(name, file)
    except OSError:
        default_storage.delete(name)
        raise
