"""How long work reports to whoever waits for it: a job row, a terminal or nobody."""

from collections.abc import Callable

# Takes the share done (0 to 1) and what is happening. It raises when the work is cancelled.
Progress = Callable[[float, str], None]


def silent(share: float, message: str) -> None:
    """The progress of work that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage, which takes the whole from `start` to `end`."""
    return lambda share, message: progress(start + share * (end - start), message)
