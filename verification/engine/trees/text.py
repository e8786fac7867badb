"""A view as plain text."""

from verification.engine.trees.outline import Line, Outline
from verification.engine.trees.view import View, combinations
from verification.engine.trees.wording import finding_sentences

PARTIAL = "*"


def to_text(view: View) -> str:
    """The findings about the system, then its cards, trees and sections."""
    findings = "\n".join(sentence for _, sentence in finding_sentences(view))
    return "\n\n".join(filter(None, [findings, outline_text(view), coverage_note(view)]))


def outline_text(view: View) -> str:
    outline = Outline(view)
    return "\n".join(
        ("  " * line.id.count(".") if line.parent else "\n") + line_text(line, view)
        for line in outline.lines.values()
    ).lstrip("\n")


def line_text(line: Line, view: View) -> str:
    text, says = line.heading, [*line.says, *filter(None, [line.ending])]
    if says:
        text += f": {'; '.join(says)}"
    if line.leaf and line.id in view.partial:
        text += f" {PARTIAL}"
    # A line break in a value must not pass for a line of the view.
    return " ".join(text.splitlines())


def coverage_note(view: View) -> str:
    if not view.partial:
        return ""
    return (
        f"{PARTIAL} Holds only for the vectors that were run, which are {view.vectors:,} of the "
        f"{combinations(view.variables):,} combinations. Nothing is known about the others."
    )
