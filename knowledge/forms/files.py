from django.core.files.uploadedfile import UploadedFile

from knowledge.formats.tables.table import check_size


def content(file: UploadedFile | None) -> bytes:
    """An upload's bytes. One past the limit is refused unread."""
    check_size((file and file.size) or 0)
    return file.read() if file else b""
