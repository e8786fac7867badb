"""A numeric question's answers in cases with and without a diagnosis, for choosing cut-offs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.engine.casebase import Mask
from knowledge.engine.summary import usual_range

BINS = 40


@dataclass(frozen=True)
class Histogram:
    """Bins of one round width. Each holds its lower edge, as an interval from “≥” does."""

    start: float
    width: float
    having: list[int]
    lacking: list[int]
    outliers: int  # too far out to be drawn

    @property
    def end(self) -> float:
        return self.edge(len(self.having))

    def edge(self, position: int) -> float:
        return float(f"{self.start + position * self.width:.12g}")


def round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10(least))
    return next(step for lead in (1, 2, 5, 10) if (step := float(f"{lead}e{power}")) >= least)


def histogram(numbers: NDArray[np.float64], has: Mask, step: float | None) -> Histogram | None:
    if np.isnan(numbers).all():
        return None
    low, high = usual_range(numbers)
    usual = (numbers >= low) & (numbers <= high)
    high = float(numbers[usual].max())
    low = float(numbers[usual].min())
    width = round_step(max(high / BINS - low / BINS, step or 0, abs(high) * 1e-9) or 1)
    # The margin keeps 0.3 in the bin that starts at 3 × 0.1.
    bins = np.floor(numbers[usual] / width + 1e-9).astype(np.int64)
    first, size = int(bins.min()), int(np.ptp(bins)) + 1
    having, lacking = (
        np.bincount(bins[each] - first, minlength=size) for each in (has[usual], ~has[usual])
    )
    outliers = int((~np.isnan(numbers) & ~usual).sum())
    return Histogram(first * width, width, having.tolist(), lacking.tolist(), outliers)
