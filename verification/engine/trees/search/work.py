"""Searches are bounded by counted steps, not by the clock, so a run always gives the same view."""

from collections.abc import Callable

# Steps between two calls of `pulse`.
PULSE = 20_000


class OutOfWork(Exception):
    pass


class Work:
    """A step is about one look-up in a dictionary. `pulse` lets a job report and be cancelled."""

    def __init__(self, steps: int, pulse: Callable[[], None] = lambda: None) -> None:
        self.left = steps
        self.pulse = pulse

    def spend(self, steps: int) -> None:
        before, self.left = self.left, self.left - steps
        if self.left < 0:
            raise OutOfWork
        if before // PULSE != self.left // PULSE:
            self.pulse()
