"""Find a hidden score: small whole points whose total puts each vector in its band.

This is an integer programme. Of its constraints, one for each vector, few bind, so it starts from
a handful and adds those that each answer breaks.
"""

from collections.abc import Sequence

import numpy as np

from verification.engine.behaviour import Sum
from verification.engine.trees.rows import Ints, sample
from verification.engine.trees.search.sums.cards import MAX_POINTS, Design, Factor, Floats
from verification.engine.trees.search.work import Work

MAX_COLUMNS = 200
MAX_ROUNDS = 60
MAX_BRANCHINGS = 100
ADDED = 40  # constraints a round
SAMPLE = 4000


def band_order(factors: Sequence[Factor], classes: Sequence[Ints], outcomes: Ints) -> Ints:
    """The outcomes along the first axis of a correspondence analysis, which lines bands up."""
    rows = sample(len(outcomes), 10 * SAMPLE)
    rows = np.union1d(rows, np.unique(outcomes, return_index=True)[1])
    present, places, sizes = np.unique(outcomes[rows], return_inverse=True, return_counts=True)
    matrix = Design(factors).matrix([codes[rows] for codes in classes])
    matrix = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0).clip(1e-9)
    means = np.column_stack([np.bincount(places, column) / sizes for column in matrix.T])
    axis = np.linalg.svd(means * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    axis *= np.sign(axis[np.abs(axis).round(9).argmax()])
    ordered: Ints = present[np.argsort((means @ axis).round(9), kind="stable")]
    return ordered


def fit_bands(
    factors: Sequence[Factor], classes: Sequence[Ints], bands: Ints, pairs: int, work: Work
) -> Sum | None:
    """`bands` numbers each vector's band from 0 up. Which end is high is decided here.

    Up to `pairs` pairs of variables may get joint terms.
    """
    rows = sample(len(bands), SAMPLE)
    few, design, before = [codes[rows] for codes in classes], Design(factors), np.inf
    while design.size <= MAX_COLUMNS:
        if (weights := _Programme(design, classes, bands, work).solve()) is not None:
            return design.card("points", weights * _direction(design, weights))
        if len(design.pairs) == pairs:
            break
        work.spend(2000 + len(rows) * (design.size + len(factors) ** 2 // 10) // 20)
        upper = bands[rows] > min(np.median(bands[rows]), bands.max() - 1)
        chances = _logistic(design.matrix(few), upper)
        errors = upper - chances
        # Pairs are worth trying only while they mend most of what is wrong.
        if (left := errors @ errors) > min(0.6 * before, 0.5 * upper.var() * len(upper)):
            break
        design, before = design.with_next_pair(few, errors, chances * (1 - chances)), left
    return None


def _direction(design: Design, weights: Floats) -> int:
    """Points should be given for what is present, and for high or extreme values."""
    lean = 0.0
    for factor, points in zip(design.factors, design.tables(weights)[0], strict=True):
        if factor.absent is not None:
            lean += 2 * np.sign(points.mean() - points[factor.absent])
        elif points.argmin() not in (0, len(points) - 1):
            lean += 1
        elif points.argmax() not in (0, len(points) - 1):
            lean -= 1
        else:
            lean += np.sign(points[-1]) / 2
    return -1 if lean < 0 else 1


def _logistic(matrix: Floats, upper: Ints) -> Floats:
    matrix = np.column_stack([np.ones(len(matrix)), matrix])
    weights, ridge = np.zeros(matrix.shape[1]), 0.01
    chances: Floats = np.full(len(matrix), 0.5)
    for _ in range(10):
        curvature = (matrix.T * (chances * (1 - chances))) @ matrix + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, (upper - chances) @ matrix - ridge * weights)
        chances = 1 / (1 + np.exp(-(matrix @ weights).clip(-30, 30)))
    return chances


class _Programme:
    """Least points in all, such that each band lies from its threshold to 1 below the next."""

    def __init__(self, design: Design, classes: Sequence[Ints], bands: Ints, work: Work) -> None:
        self.design = design
        self.classes = classes
        self.bands = bands
        self.work = work
        self.cuts = int(bands.max())
        self.rows = sample(len(bands), 2 * ADDED)
        pool = sample(len(bands), 5 * SAMPLE)
        self.pools = [(pool, [codes[pool] for codes in classes])]
        if len(pool) < len(bands):
            self.pools.append((np.arange(len(bands), dtype=np.int32), list(classes)))

    def solve(self) -> Floats | None:
        whole = False
        for _ in range(MAX_ROUNDS):
            if (answer := self._optimum(whole)) is None:
                return None
            if len(broken := self._broken(*answer)):
                self.rows = np.union1d(self.rows, broken)
            elif np.allclose(answer[0], answer[0].round(), atol=1e-6):
                return answer[0].round()
            else:
                whole = True
        return None

    def _optimum(self, whole: bool) -> tuple[Floats, Floats] | None:
        from scipy.optimize import Bounds, LinearConstraint, milp

        size, bands = self.design.size, self.bands[self.rows]
        self.work.spend((2000 + len(bands) * size // 3) * (20 if whole else 1))
        matrix = self.design.matrix([codes[self.rows] for codes in self.classes])
        # Each weight is the difference of two that are not negative.
        matrix, at = np.hstack([matrix, -matrix]), np.eye(self.cuts)
        above, below = bands > 0, bands < self.cuts
        constraints = [
            LinearConstraint(np.hstack([matrix[above], -at[bands[above] - 1]]), lb=0),
            LinearConstraint(np.hstack([matrix[below], -at[bands[below]]]), ub=-1),
        ]
        is_weight = np.arange(2 * size + self.cuts) < 2 * size
        result = milp(
            is_weight.astype(float),
            constraints=[each for each in constraints if len(each.A)],
            integrality=is_weight * whole,
            bounds=Bounds(np.where(is_weight, 0, -np.inf), np.where(is_weight, MAX_POINTS, np.inf)),
            options={"node_limit": MAX_BRANCHINGS},
        )
        if result.x is None:
            return None
        return result.x[:size] - result.x[size : 2 * size], result.x[2 * size :]

    def _broken(self, weights: Floats, thresholds: Floats) -> Ints:
        """Vectors outside their bands: in a sample, or else among all."""
        lowest, highest = np.append(-np.inf, thresholds), np.append(thresholds - 1, np.inf)
        for rows, classes in self.pools:
            self.work.spend(len(rows) * len(classes) // 400)
            totals, bands = self.design.totals(weights, classes), self.bands[rows]
            misses = np.maximum(lowest[bands] - totals, totals - highest[bands]).round(5)
            if len(broken := np.flatnonzero(misses > 0)):
                broken = broken[np.argsort(-misses[broken], kind="stable")]
                # The worst ones are much alike, so take some from all over.
                spread = broken[:: max(1, 2 * len(broken) // ADDED)]
                found: Ints = rows[np.union1d(broken[: ADDED // 2], spread)]
                return found
        return np.empty(0, np.intp)
