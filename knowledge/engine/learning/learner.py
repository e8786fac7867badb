"""Learning a rule base from cases, with either learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knowledge.engine.casebase import CaseBase
from knowledge.engine.findings import StateFinding
from knowledge.engine.fitting import fit_risk, fit_thresholds, fixed_thresholds
from knowledge.engine.learning.paper import PaperLearner
from knowledge.engine.learning.settings import MIN_CASES, Settings
from knowledge.engine.learning.tuned import TunedLearner
from knowledge.engine.score import Rule, RuleBase, Score, needed_questions
from scoreweb.errors import InputError
from scoreweb.progress import Progress, part, silent

# Picking the highest risk is wrong for the cases whose diagnosis has no score.
SCORED_SHARE = 0.95

LEARNERS: dict[str, type[PaperLearner | TunedLearner]] = {
    "paper": PaperLearner,
    "tuned": TunedLearner,
}


@dataclass(frozen=True)
class Learned:
    rule_base: RuleBase
    notes: Mapping[str, str]  # by diagnosis: why it has no score, or what is amiss with its score


def learn(cases: CaseBase, settings: Settings, progress: Progress = silent) -> Learned:
    cases = selected(cases, settings)
    learner = LEARNERS[settings.method](asked(cases, settings), part(progress, 0, 0.2))
    rules = {}
    for done, diagnosis in enumerate(names := learnable(cases)):
        progress(0.2 + 0.8 * done / len(names), f"Learning {diagnosis}")
        rules[diagnosis] = learner.rules(diagnosis, settings)
    return finish(cases, settings, rules)


def selected(cases: CaseBase, settings: Settings) -> CaseBase:
    """The cases with only the diagnoses that are to be learned."""
    for kind, wanted, present in (
        ("diagnosis", settings.diagnoses, cases.diagnoses),
        ("question", settings.questions, cases.answers),
    ):
        if missing := [name for name in wanted or () if name not in present]:
            raise InputError(f"The cases have no {kind} “{missing[0]}”.")
        if not (present if wanted is None else wanted):
            raise InputError(f"Learning needs at least one {kind}.")
    names = cases.diagnoses if settings.diagnoses is None else set(settings.diagnoses)
    return replace(cases, diagnoses={d: has for d, has in cases.diagnoses.items() if d in names})


def asked(cases: CaseBase, settings: Settings) -> CaseBase:
    """The cases with only the questions that new rules may ask."""
    if settings.questions is None:
        return cases
    names = set(settings.questions)
    return replace(cases, answers={q: given for q, given in cases.answers.items() if q in names})


def learnable(cases: CaseBase) -> list[str]:
    return [diagnosis for diagnosis in cases.diagnoses if not too_few(cases, diagnosis)]


def too_few(cases: CaseBase, diagnosis: str) -> str | None:
    ill = int(np.count_nonzero(cases.diagnoses[diagnosis]))
    if min(ill, cases.size - ill) >= MIN_CASES:
        return None
    return (
        f"Too few cases: {ill:,} with this diagnosis and {cases.size - ill:,} without it. "
        f"A score needs at least {MIN_CASES} of each."
    )


def finish(cases: CaseBase, settings: Settings, rules: Mapping[str, Sequence[Rule]]) -> Learned:
    """The rule base of these rules, with thresholds and risks fitted to the cases."""
    scores, notes = [], {}
    for diagnosis in cases.diagnoses:
        pinned = settings.pinned.get(diagnosis, ())
        score, highest = _score(cases, settings, diagnosis, rules.get(diagnosis, pinned))
        if highest >= 1 or pinned or (settings.fixed_threshold and score.rules):
            scores.append(score)
        if note := too_few(cases, diagnosis) or _trouble(score, highest):
            notes[diagnosis] = note
    questions = needed_questions(cases.ontology.questions, scores)
    exclusive = _exclusive(cases, scores) and not settings.fixed_threshold
    return Learned(RuleBase(settings.used_scale, questions, tuple(scores), exclusive), notes)


def _score(
    cases: CaseBase, settings: Settings, diagnosis: str, rules: Sequence[Rule]
) -> tuple[Score, int]:
    """The score, and the highest total that a case reaches."""
    truth, totals = cases.diagnoses[diagnosis], np.zeros(cases.size, dtype=np.int32)
    for rule in rules:
        assert not isinstance(rule.finding, StateFinding)
        totals += rule.finding.seen(cases) * np.int32(rule.points)
    if settings.fixed_threshold:
        thresholds = fixed_thresholds(settings.used_scale)
    else:
        thresholds = fit_thresholds(totals, truth, settings.used_scale)
    score = Score(diagnosis, tuple(rules), thresholds, fit_risk(totals, truth))
    return score, int(totals.max(initial=0))


def _trouble(score: Score, highest: int) -> str | None:
    if not score.rules:
        return "No finding is tied closely enough to this diagnosis to make a rule."
    if highest < 1:
        return "The rules found never add up to a positive total, so they could not diagnose it."
    if highest < score.thresholds.probable:
        return f"No case reaches the fixed threshold: the highest total is {highest}."
    return None


def _exclusive(cases: CaseBase, scores: Sequence[Score]) -> bool:
    if len(scores) < 2 or np.any(np.sum(list(cases.diagnoses.values()), axis=0) != 1):
        return False
    scored = sum(int(cases.diagnoses[score.diagnosis].sum()) for score in scores)
    return scored >= SCORED_SHARE * cases.size
