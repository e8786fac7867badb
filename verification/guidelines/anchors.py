"""Places in a guideline, and where they are in its next version. Only an exact match counts."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from scoreweb.errors import InputError
from verification.guidelines.document import Box, Document, Passage

MOST_PASSAGES = 100


@dataclass(frozen=True)
class Span:
    """From character `start` of passage `first` up to character `end` of passage `last`."""

    first: int
    start: int
    last: int
    end: int

    @property
    def indices(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(frozen=True)
class Region:
    """A rectangle on a page of a PDF."""

    page: int
    box: Box


Anchor = Span | Region


def whole(document: Document, at: int) -> Span:
    length = len(document.passages[at].text) if 0 <= at < len(document.passages) else 0
    return Span(at, 0, at, length)


def quote(document: Document, anchor: Anchor) -> str:
    """The words at this place. Raises InputError if the document has no such place."""
    if isinstance(anchor, Region):
        left, top, width, height = anchor.box
        inside = min(left, top) >= 0 and left + width <= 1.001 and top + height <= 1.001
        if not (inside and width > 0 and height > 0 and 1 <= anchor.page <= len(document.pages)):
            raise InputError("The region must lie on one page of the guideline.")
        return f"Region of page {anchor.page}"
    if not 0 <= anchor.first <= anchor.last < len(document.passages):
        raise InputError("This place is not in the guideline. Reload the page.")
    if len(anchor.indices) > MOST_PASSAGES:
        raise InputError(f"Mark at most {MOST_PASSAGES} paragraphs at a time.")
    texts = [document.passages[at].text for at in anchor.indices]
    if not (0 <= anchor.start <= len(texts[0]) and 0 <= anchor.end <= len(texts[-1])):
        raise InputError("This place is not in the guideline. Reload the page.")
    texts[-1] = texts[-1][: anchor.end]
    texts[0] = texts[0][anchor.start :]
    if not (words := " ".join(texts).strip()):
        raise InputError("Select some words of the guideline first.")
    return words


def match_passages(old: Document, new: Document) -> dict[int, int]:
    """For each old passage that stands unchanged in the new document, its index there.

    Unchanged means the same words or pixels, under the same headings, in the same order. Passages
    that occur once are paired first, and then equal neighbours of pairs, as in Heckel's diff.
    """
    before, after = ([_identity(each) for each in side.passages] for side in (old, new))
    if before == after:
        return {at: at for at in range(len(before))}
    only_after = _unique(after)
    pairs = {at: only_after[key] for key, at in _unique(before).items() if key in only_after}
    taken = set(pairs.values())
    for step, order in ((1, range(len(before))), (-1, range(len(before) - 1, -1, -1))):
        for at in order:
            if at not in pairs and at - step in pairs:
                there = pairs[at - step] + step
                if 0 <= there < len(after) and there not in taken and before[at] == after[there]:
                    pairs[at] = there
                    taken.add(there)
    return _unmoved(pairs)


def _identity(passage: Passage) -> Hashable:
    words = (passage.picture or passage.source) if passage.kind == "picture" else passage.text
    return words, passage.context


def _unique(keys: Sequence[Hashable]) -> dict[Hashable, int]:
    counts = Counter(keys)
    return {key: at for at, key in enumerate(keys) if counts[key] == 1}


def _unmoved(pairs: Mapping[int, int]) -> dict[int, int]:
    """Two doses that changed places have both changed, though each is still there."""
    follows = {b: a for a, b in pairwise([-1, *sorted(pairs.values())])}
    return {
        b: pairs[b]
        for a, b in pairwise([-1, *sorted(pairs)])
        if follows[pairs[b]] == pairs.get(a, -1)
    }


def moved_span(span: Span, matches: Mapping[int, int]) -> Span | None:
    """The same quote in the new version, if every passage that it touches is unchanged."""
    if span.first not in matches:
        return None
    shift = matches[span.first] - span.first
    if any(matches.get(at) != at + shift for at in span.indices):
        return None
    return replace(span, first=span.first + shift, last=span.last + shift)


def matching_page(old: Document, new: Document, number: int, matches: Mapping[int, int]) -> int:
    """The page of the new PDF that has exactly the passages of this old page, or else 0."""
    page = old.pages[number - 1]
    there = [matches.get(at) for at in range(page.first, page.end)]
    if not there or there[0] is None or not new.pages:
        return 0
    found = new.passages[there[0]].page
    return (
        found if there == list(range(new.pages[found - 1].first, new.pages[found - 1].end)) else 0
    )
