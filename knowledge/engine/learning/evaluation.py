"""Cross-validation. Cut-offs, rules, thresholds and risks are all fitted inside each fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from knowledge.engine.casebase import CaseBase, Mask
from knowledge.engine.diagnose import diagnose
from knowledge.engine.learning.assessment import Assessment, assessment_of, pooled, size_of
from knowledge.engine.learning.folds import Folds
from knowledge.engine.learning.learner import learn_each
from knowledge.engine.learning.selection import selected
from knowledge.engine.learning.settings import Settings
from knowledge.engine.score import RuleBase
from scoreweb.progress import Progress, part, silent


@dataclass(frozen=True)
class Fold:
    rule_base: RuleBase  # learned from all other folds
    assessment: Assessment
    seconds: float  # of learning, for all variants together


@dataclass(frozen=True)
class Evaluation:
    folds: Sequence[Fold]

    @property
    def assessment(self) -> Assessment:
        return pooled([fold.assessment for fold in self.folds])

    @property
    def rules_per_diagnosis(self) -> float:
        return fmean(size_of(fold.rule_base).mean for fold in self.folds)

    @property
    def seconds(self) -> float:
        return sum(fold.seconds for fold in self.folds)


def cross_validate(
    cases: CaseBase, variants: Sequence[Settings], folds: Folds, progress: Progress = silent
) -> list[Evaluation]:
    """One evaluation for each variant, with its folds in the order of their numbers."""
    numbers = np.unique(folds)
    results = []
    for done, number in enumerate(numbers):
        share = part(progress, done / len(numbers), (done + 1) / len(numbers))
        results.append(run_fold(cases, variants, folds == number, share))
    return [Evaluation(each) for each in zip(*results, strict=True)]


def run_fold(
    cases: CaseBase, variants: Sequence[Settings], held_out: Mask, progress: Progress = silent
) -> list[Fold]:
    cases = selected(cases, variants[0])
    training, test = cases.take(~held_out), cases.take(held_out)
    start = time.perf_counter()
    learned = learn_each(training, variants, progress)
    seconds = time.perf_counter() - start
    folds, result = [], None
    for each in learned:
        result = diagnose(each.rule_base, test, result)
        folds.append(Fold(each.rule_base, assessment_of(result), seconds))
    return folds
