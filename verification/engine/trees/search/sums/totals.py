"""Point cards: find the parts whose sum is a system's numeric output."""

from collections.abc import Sequence

import numpy as np

from verification.engine.behaviour import Sum
from verification.engine.trees.rows import Ints
from verification.engine.trees.search.sums.cards import Design, Factor, Floats
from verification.engine.trees.search.work import Work

MAX_PAIRS = 12
MAX_COLUMNS = 600


def fit_total(
    factors: Sequence[Factor], classes: Sequence[Ints], numbers: Floats, work: Work
) -> Sum | None:
    """Least squares, adding pairs of variables until nothing is left to explain."""
    design, before = Design(factors), np.inf
    while design.size < min(MAX_COLUMNS, len(numbers)) and len(design.pairs) <= MAX_PAIRS:
        work.spend(1000 + len(numbers) * (design.size + len(factors) ** 2) // 100)
        matrix = np.column_stack([np.ones(len(numbers)), design.matrix(classes)])
        weights = _solve(matrix, numbers)
        errors = numbers - matrix @ weights
        if np.abs(errors).max() <= 1e-9 * max(1, np.abs(numbers).max()):
            return design.card("score", weights[1:], weights[0])
        # A pair that really is a part takes a good share of the error with it.
        if (left := errors @ errors) > 0.92 * before:
            break
        design, before = design.with_next_pair(classes, errors, np.ones(len(errors))), left
    return None


def _solve(matrix: Floats, numbers: Floats) -> Floats:
    """Columns that earlier ones imply, as constraints make them do, get no weight."""
    gram = matrix.T @ matrix
    left, kept = gram.copy(), []
    for index in range(len(gram)):
        if left[index, index] > 1e-6:
            kept.append(index)
            left -= np.outer(left[:, index], left[index] / left[index, index])
    weights = np.zeros(len(gram))
    for _ in range(2):  # the second round takes out the rounding errors of the first
        errors = numbers - matrix @ weights
        weights[kept] += np.linalg.solve(gram[np.ix_(kept, kept)], (errors @ matrix)[kept])
    return weights
