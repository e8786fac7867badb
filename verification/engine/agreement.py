"""How far reviewers agree, by Fleiss' kappa (1971)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    branches: int
    unanimous: int
    kappa: float | None  # undefined where only one kind of verdict was given


def agreement(ratings: Sequence[Sequence[str]]) -> Agreement:
    """`ratings` has, for each item, one verdict from each of two or more reviewers."""
    counts = [Counter(verdicts) for verdicts in ratings]
    unanimous = sum(len(count) == 1 for count in counts)
    totals = Counter(verdict for verdicts in ratings for verdict in verdicts)
    if len(totals) < 2:
        return Agreement(len(ratings), unanimous, None)
    reviewers = len(ratings[0])
    agreeing = sum(n * (n - 1) for count in counts for n in count.values())
    observed = agreeing / (len(ratings) * reviewers * (reviewers - 1))
    by_chance = sum((n / totals.total()) ** 2 for n in totals.values())
    return Agreement(len(ratings), unanimous, (observed - by_chance) / (1 - by_chance))
