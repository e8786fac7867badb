"""From an uploaded file to a document."""

from pathlib import PurePath

from bs4.dammit import EncodingDetector, UnicodeDammit

from knowledge.engine.spelling import INVISIBLE
from knowledge.formats.text import decode
from scoreweb.errors import InputError
from verification.guidelines.document import Bundle
from verification.guidelines.markup import read_html
from verification.guidelines.pdf import read_pdf
from verification.guidelines.pictures import Album
from verification.guidelines.typed import markdown_html, plain_html
from verification.guidelines.word import word_html

MAX_TYPED_CHARACTERS = 2_000_000


def read_guideline(file_name: str, content: bytes, album: Album) -> Bundle:
    suffix = PurePath(file_name).suffix.lower()
    if suffix == ".pdf" or content.startswith(b"%PDF-"):
        bundle = read_pdf(content)
    elif suffix == ".docx":
        html, notes = word_html(content)
        bundle = read_html(html, album, notes)
    elif suffix in (".html", ".htm", ".xhtml"):
        bundle = read_html(_declared(content), album)
    elif suffix in (".md", ".markdown"):
        bundle = read_html(markdown_html(_typed(content)), album)
    elif suffix == ".txt":
        bundle = read_html(plain_html(_typed(content)), album)
    else:
        raise InputError(
            f"“{file_name}” is not a kind of file that can be read. "
            "Save it as PDF, DOCX, HTML, Markdown (.md) or text (.txt)."
        )
    if not bundle.document.passages:
        raise InputError(f"“{file_name}” has no text and no pictures.")
    return bundle


def _declared(html: bytes) -> str:
    """A web page names its own encoding. Browsers read Latin-1 as Windows-1252."""
    named = EncodingDetector.find_declared_encoding(html, is_html=True) or "utf-8"
    tried, never = ["utf-8", named, "windows-1252"], ["iso-8859-1", "latin1"]
    return UnicodeDammit(html, user_encodings=tried, exclude_encodings=never).unicode_markup or ""


def _typed(content: bytes) -> str:
    text = decode(content)
    if len(text) > MAX_TYPED_CHARACTERS:
        raise InputError(
            f"The text has more than {MAX_TYPED_CHARACTERS:,} characters. "
            "Upload the chapter to review."
        )
    # Either would keep a line that starts with "# " from being a heading.
    return INVISIBLE.sub("", text).replace("\xa0", " ")
