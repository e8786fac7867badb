"""What a review judges in a view: each line that ends a path, each line of a card, each card."""

from collections.abc import Iterator

from verification.engine.trees.reading.outline import Line, Outline


def is_item(line: Line) -> bool:
    """A line that leads into a section is one too: sending its patients there may be wrong."""
    return line.kind == "card" or not line.children


def items_of(outline: Outline) -> list[str]:
    """In the order of review: a card as a whole comes after its lines."""
    return [item for root in outline.roots for item in items_under(root)]


def items_under(line: Line) -> Iterator[str]:
    """The items drawn at or below a line. Sections are not, since other paths share them."""
    for child in line.children:
        yield from items_under(child)
    if is_item(line):
        yield line.id


def covered_by(line: Line) -> list[str]:
    """The items that a verdict, link or comment given on this line is about."""
    return [line.id] if is_item(line) else list(items_under(line))
