"""Which sums earn their lines in one tree."""

from collections.abc import Callable, Sequence

from verification.engine.behaviour import Sum
from verification.engine.trees.search.plan import Plan
from verification.engine.trees.search.work import Work

# A tree this small, beside its sums, is not worth looking further for.
SHORT = 8
# Once a sum has paid, the search ends when this share of its work has gone by since.
PATIENCE = 1 / 4


class Contest:
    """Keeps the best plan. `known` sums are in the view already, so their lines are free."""

    def __init__(
        self,
        plain: Plan | None,
        known: Sequence[Sum],
        trial: Callable[[Sequence[Sum], Work], Plan | None],
        work: Work,
    ) -> None:
        self.best = plain
        self.work = work
        self._known = known
        self._trial = trial
        self._tried = {frozenset[str]()}
        self._patience = PATIENCE * work.left
        self._until = 0.0  # the work that may be left when the search ends

    @property
    def settled(self) -> bool:
        return self.work.left < self._until or bool(self.best and self.best.trees[0].size <= SHORT)

    def offer(self, cards: Sequence[Sum]) -> None:
        """Try these sums alone, and then beside those of the best plan."""
        self.enter(cards)
        if self.best and cards:
            self.enter([*self.best.sums.values(), *cards])

    def enter(self, cards: Sequence[Sum]) -> None:
        sums = {card.name: card for card in cards}
        terms = sum(len(card.terms) for card in sums.values() if card not in self._known)
        if frozenset(sums) in self._tried or (self.best and terms >= self._burden(self.best)):
            return
        self._tried.add(frozenset(sums))
        until = self.work.left - self._patience
        plan = self._trial(list(sums.values()), self.work)
        if plan and (not self.best or self._burden(plan) < self._burden(self.best)):
            self.best, self._until = plan, until

    def _burden(self, plan: Plan) -> float:
        return plan.burden - sum(len(card.terms) for card in self._known if card.name in plan.sums)
