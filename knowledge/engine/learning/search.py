"""Chooses findings together: the set with the least logistic loss plus its findings' prices.

Each round rates every addition and every exchange from one matrix product (a score test), refits
the most promising few exactly, and takes the best. Cases that show the same chosen findings are
one group, so a refit takes no longer on many cases than on few.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.engine.casebase import Mask
from knowledge.engine.learning.candidates import Candidates
from knowledge.engine.logistic import Fit, Floats, fit_logistic

RIDGE = 4.0
TRIED_ADDITIONS = 1
TRIED_EXCHANGES = 1
HOPE = 0.0
MAX_EXCHANGES = 6  # at one size
RATED_CASES = 10_000  # with the diagnosis, and without it; the refits use all


@dataclass(frozen=True)
class Model:
    """The columns are the intercept, the pinned findings, and then the chosen ones."""

    chosen: tuple[int, ...]
    signs: tuple[int, ...]
    cells: NDArray[np.intp]  # of each case: twice its group, plus 1 with the diagnosis
    design: Floats  # a row for each group
    fit: Fit
    cost: float  # the loss, with the prices of the chosen findings


class Search:
    def __init__(
        self, candidates: Candidates, truth: Mask, prices: Floats, pinned: Sequence[Mask] = ()
    ) -> None:
        """`prices` has a row for positive points and one for negative, infinite where barred."""
        self.candidates, self.truth, self.prices = candidates, truth, prices
        self.fixed = 1 + len(pinned)
        self.start = model_of(pinned, truth)
        self._sample()

    def grow(self, size: int, least_gain: float) -> Iterator[Model]:
        """The best model found with 1, 2, … `size` findings, while one more gains enough."""
        model = self.start
        additions, _ = self._ratings(model)
        for _ in range(size):
            larger = self._best_addition(model, additions)
            if larger is None or model.cost - larger.cost < least_gain:
                return
            model = larger
            for _ in range(MAX_EXCHANGES):
                additions, exchanges = self._ratings(model)
                better = self._best_exchange(model, exchanges)
                if better is None:
                    break
                model = better
            yield model

    def _sample(self) -> None:
        """Evenly spaced cases of each class, weighted to stand for all."""
        self.rows, self.subset, self.stand_for = None, None, np.ones(2)
        if len(self.truth) > 2 * RATED_CASES and self.candidates.size:
            classes = [np.flatnonzero(~self.truth), np.flatnonzero(self.truth)]
            random = np.random.default_rng(0)
            picked = [random.permutation(rows)[:RATED_CASES] for rows in classes]
            self.stand_for = np.array([len(rows) for rows in classes]) / [len(p) for p in picked]
            self.rows = np.sort(np.concatenate(picked))
            self.subset = self.candidates.subset(self.rows)

    def _ratings(self, model: Model) -> tuple["Ratings", "Ratings"]:
        fit, design = model.fit, model.design
        inverse = np.linalg.inv(fit.curvature)
        by_cell = np.empty((len(design), 2, design.shape[1] + 1))
        by_cell[:, 0, 0], by_cell[:, 1, 0] = -fit.risks, 1 - fit.risks
        by_cell[:, :, 1:] = (design * (fit.risks * (1 - fit.risks))[:, None])[:, None]
        cells = model.cells
        if self.rows is not None:
            by_cell *= self.stand_for[:, None]
            cells = cells[self.rows]
        columns = by_cell.reshape(2 * len(design), -1).take(cells, axis=0)
        sums = np.ascontiguousarray(self.candidates.sums(columns, self.subset).T)
        slopes, shared = sums[0], sums[1:]
        shifts = inverse @ shared  # of the present weights, for each unit of the new one
        curvatures = np.maximum(shared[0] - np.einsum("ij,ij->j", shifts, shared), 0) + RIDGE
        weights = slopes / curvatures
        gains = slopes * weights / 2 - np.where(slopes > 0, *self.prices)

        shifts = shifts[self.fixed :]
        left = fit.weights[self.fixed :, None] - shifts * weights
        doubt = inverse.diagonal()[self.fixed :, None] + shifts * shifts / curvatures
        refunds = np.array(list(map(self._price, model.chosen, model.signs)))
        exchanges = gains + refunds[:, None] - left * left / (2 * doubt)
        # Two rules that say the same would share one weight, and so cheat the ridge.
        for place, candidate in enumerate(model.chosen):
            copies = self.candidates.near_copies(candidate)
            instead = exchanges[place, copies]
            gains[copies] = exchanges[:, copies] = -np.inf
            exchanges[place, copies] = instead
            exchanges[place, candidate] = -np.inf
        return Ratings(gains[None], weights), Ratings(exchanges, weights)

    def _best_addition(self, model: Model, ratings: "Ratings") -> Model | None:
        tried = [
            self._changed(model, candidate, ratings.weights[candidate])
            for _, candidate in ratings.best(TRIED_ADDITIONS, -np.inf)
        ]
        return min(tried, key=lambda each: each.cost, default=None)

    def _best_exchange(self, model: Model, ratings: "Ratings") -> Model | None:
        for place, candidate in ratings.best(TRIED_EXCHANGES, HOPE):
            other = self._changed(model, candidate, ratings.weights[candidate], place)
            if other.cost < model.cost - 0.01:
                return other
        return None

    def _changed(self, model: Model, added: int, weight: float, out: int | None = None) -> Model:
        cells, design = _split(model.cells, model.design, self.candidates.seen(added))
        chosen, signs = (*model.chosen, added), (*model.signs, 1 if weight > 0 else -1)
        start = np.append(model.fit.weights, 0)
        while True:
            if out is not None:
                chosen, signs = chosen[:out] + chosen[out + 1 :], signs[:out] + signs[out + 1 :]
                kept = np.arange(len(start)) != self.fixed + out
                design, start = design[:, kept], start[kept]
            changed = self._fitted(chosen, signs, cells, design, start)
            start = changed.fit.weights
            # A finding whose weight changes sign is no longer the rule that was allowed.
            turned = start[self.fixed :] * signs <= 0
            if not turned.any():
                return changed
            out = int(turned.argmax())

    def _fitted(
        self,
        chosen: tuple[int, ...],
        signs: tuple[int, ...],
        cells: NDArray[np.intp],
        design: Floats,
        start: Floats,
    ) -> Model:
        fit = _fit(cells, design, start)
        cost = fit.loss + sum(map(self._price, chosen, signs))
        return Model(chosen, signs, cells, design, fit, cost)

    def _price(self, candidate: int, sign: int) -> float:
        return float(self.prices[int(sign < 0), candidate])


@dataclass(frozen=True)
class Ratings:
    gains: Floats  # estimated, with a row for each finding that could leave
    weights: Floats

    def best(self, count: int, above: float) -> Iterator[tuple[int, int]]:
        for _ in range(count if self.gains.size else 0):
            place, candidate = divmod(int(self.gains.argmax()), self.gains.shape[1])
            gain = self.gains[place, candidate]
            if gain <= above:
                return
            self.gains[place, self.gains[place] >= gain - 1e-6] = -np.inf
            yield place, candidate


def _split(cells: NDArray[np.intp], design: Floats, seen: Mask) -> tuple[NDArray[np.intp], Floats]:
    """The cells and the design once a finding divides each group. Empty groups go."""
    cells = cells + seen * (2 * len(design))
    counts = np.bincount(cells, minlength=4 * len(design))
    filled = (counts[::2] + counts[1::2]) > 0
    shown, old = np.divmod(filled.nonzero()[0], len(design))
    renumbered = filled.repeat(2).cumsum() - 1
    return renumbered.take(cells), np.concatenate([design[old], shown[:, None]], axis=1)


def _fit(cells: NDArray[np.intp], design: Floats, start: Floats) -> Fit:
    counts = np.bincount(cells, minlength=2 * len(design)).astype(float)
    ridge = np.full(len(start), RIDGE)
    ridge[0] = 1e-9
    return fit_logistic(design, counts[::2] + counts[1::2], counts[1::2], ridge, start)


def model_of(findings: Sequence[Mask], truth: Mask) -> Model:
    """The model of just these findings, at no price."""
    cells, design = truth.astype(np.intp), np.ones((1, 1))
    for seen in findings:
        cells, design = _split(cells, design, seen)
    start = np.zeros(1 + len(findings))
    start[0] = math.log(truth.sum() / (~truth).sum())
    fit = _fit(cells, design, start)
    return Model((), (), cells, design, fit, fit.loss)


def gain_of(finding: Mask, beside: Sequence[Mask], truth: Mask) -> float:
    """The log-likelihood that one more finding gains."""
    return model_of(beside, truth).cost - model_of([*beside, finding], truth).cost
