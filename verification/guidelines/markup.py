"""HTML to passages. The page that is shown is written anew, so nothing uploaded passes through."""

import re
from dataclasses import replace
from html import escape

from bs4.element import NavigableString, Tag

from knowledge.engine.spelling import INVISIBLE, clean
from scoreweb.errors import InputError
from verification.guidelines import cleaning
from verification.guidelines.cleaning import DRAWINGS, HEADINGS, INLINE, STRUCTURE
from verification.guidelines.document import Bundle, Document, Kind, Passage, check_length
from verification.guidelines.pictures import Album, file_name

# A longer row lays out a page, and its paragraphs are passages of their own.
LONGEST_ROW = 1200
CELL_BREAK = " | "
RAISED = "0123456789+-−"
SUPERSCRIPTS = str.maketrans(RAISED, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def read_html(html: str, album: Album, notes: tuple[str, ...] = ()) -> Bundle:
    writer = _Writer(album)
    writer.children(cleaning.clean(html), 0)
    writer.end_passage()
    document = Document(_without_title(writer.passages), "".join(writer.html), notes=notes)
    return Bundle(document, {f"pictures/{p.name}": p.content for p in album.used.values()})


def _without_title(passages: list[Passage]) -> tuple[Passage, ...]:
    """A heading above everything is the title, and a new year in it changes no passage."""
    headings = [at for at, passage in enumerate(passages) if passage.kind == "heading"]
    if not headings:
        return tuple(passages)
    start = headings[0] + 1
    title = (passages[start - 1].text,)
    if start > 1 or any(passage.context[:1] != title for passage in passages[start:]):
        return tuple(passages)
    return (*passages[:start], *(replace(p, context=p.context[1:]) for p in passages[start:]))


def _opening(tag: Tag, more: str = "") -> str:
    kept = [(name, value) for name, value in tag.attrs.items() if str(value).isalnum()]
    allowed = cleaning.ATTRIBUTES.get(tag.name, ())
    written = "".join(f' {name}="{value}"' for name, value in kept if name in allowed)
    return f"<{tag.name}{written}{more}>"


class _Writer:
    def __init__(self, album: Album) -> None:
        self.album = album
        self.passages: list[Passage] = []
        self.html: list[str] = []
        self.headings: list[tuple[int, str]] = []
        self.lead_ins: list[str] = []
        self.styles: list[str] = []
        self.pictures = 0
        # The passage that is being written.
        self.text: list[str] = []
        self.inner: list[str] = []
        self.gap = ""  # what parts the next word from the last: nothing, a space or a new line
        self.whole: int | None = None  # the index of a row or heading, whose blocks stay together

    def children(self, tag: Tag, depth: int) -> None:
        if depth > cleaning.MAX_DEPTH:
            raise InputError(cleaning.TOO_DEEP)
        for child in tag.children:
            if isinstance(child, Tag):
                self.element(child, depth + 1)
            elif isinstance(child, NavigableString):
                self.words(child, lines=tag.name == "pre")

    def element(self, tag: Tag, depth: int) -> None:
        if tag.name in DRAWINGS:
            self.picture(tag)
        elif tag.name == "br":
            if self.gap == "<br> " and self.whole is None:
                self.end_passage()
            self.gap = "<br> "
        elif tag.name == "sup" and not tag.find() and not tag.text.strip(RAISED):
            # A quote of 10⁹ must not read 109.
            self.words(tag.text.translate(SUPERSCRIPTS))
        elif tag.name in INLINE:
            self.styles.append(tag.name)
            self.children(tag, depth)
            self.styles.pop()
        elif self.whole is not None:
            self.gap = "<br> "
            self.children(tag, depth)
            self.gap = "<br> "
        else:
            self.end_passage()
            self.block(tag, depth)

    def block(self, tag: Tag, depth: int) -> None:
        if tag.name in HEADINGS and tag.text.strip():
            self.heading(tag, depth)
        elif tag.name == "tr" and _is_one_passage(tag):
            self.row(tag, depth)
        elif tag.name in STRUCTURE:
            lead_ins = len(self.lead_ins)
            if tag.name in ("ul", "ol", "table") and self.passages:
                before = self.passages[-1]
                nested = tag.parent is not None and tag.parent.name == "li"
                if before.kind == "text" and (nested or before.text.endswith(":")):
                    self.lead_ins.append(before.text)
            self.html.append(_opening(tag))
            self.children(tag, depth)
            self.end_passage()
            self.html.append(f"</{tag.name}>")
            if tag.name in ("ul", "ol", "table"):
                del self.lead_ins[lead_ins:]
        else:
            self.children(tag, depth)
            self.end_passage()

    def heading(self, tag: Tag, depth: int) -> None:
        level = int(tag.name[1])
        self.headings = [each for each in self.headings if each[0] < level]
        at = self.whole = self.add("heading", "")
        self.children(tag, depth)
        shown = f"h{min(len(self.headings) + 3, 6)}"  # below the page's own headings
        self.html.append(f'<{shown} data-passage="{at}">{self.end_whole(at)}</{shown}>')
        self.headings.append((level, self.passages[at].text))

    def row(self, tag: Tag, depth: int) -> None:
        at = self.whole = self.add("row", "")
        texts: list[str] = []
        for number, cell in enumerate(tag.find_all(["td", "th"], recursive=False)):
            self.inner.append(_opening(cell))
            if number:
                self.inner.append(f"<span hidden>{CELL_BREAK}</span>")
                texts.append(CELL_BREAK)
            self.children(cell, depth)
            self.inner.append(f"</{cell.name}>")
            texts += self.text
            self.text = []
        self.text = texts
        self.html.append(f'<tr data-passage="{at}">{self.end_whole(at)}</tr>')
        if tag.parent and not tag.find_previous_sibling("tr") and not _follows_head(tag.parent):
            self.lead_ins.append(self.passages[at].text)

    def picture(self, tag: Tag) -> None:
        if self.whole is None:
            self.end_passage()
        self.pictures += 1
        address = str(tag.get("src", "")).strip()
        named = address and not address.startswith("data:")
        source = address if named else f"picture {self.pictures}"
        found = self.album.find(source, address)
        label = clean(str(tag.get("alt") or file_name(source))) or "picture"
        at = self.add("picture", label, picture=found.digest if found else "", source=source)
        # No text inside: that would count towards the text of a row around it.
        if found:
            size = f'width="{found.width}" height="{found.height}"'
            image = f'<img data-picture="{found.name}" alt="{escape(label)}" {size}>'
        else:
            said = escape(f"A picture is missing here: {label}")
            image = f'<span class="missing-picture" role="img" aria-label="{said}"></span>'
        target = self.html if self.whole is None else self.inner
        target.append(f'<span class="picture" data-passage="{at}">{image}</span>')

    def words(self, raw: str, lines: bool = False) -> None:
        for piece in re.findall(r"\s+|\S+(?: \S+)*", INVISIBLE.sub("", raw)):
            if piece.isspace():
                self.gap = "<br> " if lines and "\n" in piece else self.gap or " "
                continue
            if self.gap and self.text:
                self.text.append(" ")
                self.inner.append(self.gap)
            self.gap = ""
            self.text.append(piece)
            written = escape(piece, quote=False)
            for style in set(self.styles):
                written = f"<{style}>{written}</{style}>"
            self.inner.append(written)

    def add(self, kind: Kind, text: str, picture: str = "", source: str = "") -> int:
        context = (*(text for _, text in self.headings), *self.lead_ins)
        self.passages.append(Passage(kind, text, tuple(c[:500] for c in context), picture, source))
        check_length(self.passages)
        return len(self.passages) - 1

    def end_passage(self) -> None:
        if self.text:
            at = self.add("text", "".join(self.text))
            self.html.append(f'<p data-passage="{at}">{"".join(self.inner)}</p>')
        self.text, self.inner, self.gap = [], [], ""

    def end_whole(self, at: int) -> str:
        self.passages[at] = replace(self.passages[at], text="".join(self.text))
        inner = "".join(self.inner)
        self.text, self.inner, self.gap, self.whole = [], [], "", None
        return inner


def _is_one_passage(row: Tag) -> bool:
    return 0 < len(row.text.strip()) <= LONGEST_ROW and not row.find("table")


def _follows_head(group: Tag) -> bool:
    return group.find_previous_sibling(["thead", "tbody"]) is not None
