"""The tuned learner: a few rules a diagnosis, chosen together for the least logistic loss."""

from collections.abc import Iterator

import numpy as np

from knowledge.engine.background import shares_partition
from knowledge.engine.casebase import CaseBase
from knowledge.engine.learning.candidates import Candidates
from knowledge.engine.learning.forbidding import repeats
from knowledge.engine.learning.rounding import round_points
from knowledge.engine.learning.search import Model, Search
from knowledge.engine.learning.settings import USUAL_RULES, Settings
from knowledge.engine.logistic import Floats
from knowledge.engine.score import Rule
from scoreweb.progress import Progress, silent

# Prices and gains are in units of log-likelihood.
CHOICE_PRICE = 0.6
RARE = 0.0
NEGATIVE_PRICE = 3.0
LEAST_GAIN = 0.0
PAYING_GAIN = 2.0
PAYING_SHARE = 0.003


class TunedLearner:
    def __init__(self, cases: CaseBase, progress: Progress = silent) -> None:
        self.cases = cases
        self.candidates = Candidates(cases, progress)

    def rules(self, diagnosis: str, settings: Settings) -> list[Rule]:
        models = list(self.models(diagnosis, settings))
        return self.rules_of(models[-1], diagnosis, settings)

    def models(self, diagnosis: str, settings: Settings) -> Iterator[Model]:
        """The model of the pinned rules alone, and then one for each further rule allowed."""
        pinned = [finding.seen(self.cases) for finding in settings.pinned_findings(diagnosis)]
        truth = self.cases.diagnoses[diagnosis]
        search = Search(self.candidates, truth, self.prices(diagnosis, settings), pinned)
        yield search.start
        if self.candidates.size:
            paying = max(PAYING_GAIN, PAYING_SHARE * search.start.cost)
            room = (settings.max_rules or USUAL_RULES) - len(pinned)
            yield from search.grow(room, LEAST_GAIN if settings.max_rules else paying)

    def rules_of(self, model: Model, diagnosis: str, settings: Settings) -> list[Rule]:
        pinned = settings.pinned.get(diagnosis, ())
        points = round_points(model.fit, [rule.points for rule in pinned], settings.used_scale)
        chosen = sorted(
            zip(model.chosen, points, strict=True), key=lambda each: (-each[1], each[0])
        )
        return [*pinned, *(Rule(self.candidates.finding(at), each) for at, each in chosen if each)]

    def prices(self, diagnosis: str, settings: Settings) -> Floats:
        """What each finding must gain to be worth a rule, with positive and negative points."""
        candidates, ontology = self.candidates, self.cases.ontology
        if not candidates.size:
            return np.zeros((2, 0))
        usable = (candidates.counts > 0.5) & (candidates.counts < candidates.known - 0.5)
        if settings.knowledge:
            shared = [shares_partition(ontology, diagnosis, o.question) for o in candidates.options]
            usable &= np.array(shared)[candidates.owners]
        barred = [*settings.forbidden.get(diagnosis, ()), *settings.pinned_findings(diagnosis)]
        for each in candidates.of_questions(finding.question for finding in barred):
            usable[each] &= not repeats(self.cases, candidates.finding(each), barred, opposite=True)
        allowed = (candidates.signs.T if settings.knowledge else np.ones((2, 1), bool)) & usable
        allowed[1] &= min(settings.used_scale.categories) < 0
        prices = np.where(
            allowed,
            CHOICE_PRICE * np.log(candidates.choices)
            - RARE
            * np.log(
                1e-9
                + 4
                * candidates.counts
                / self.cases.size
                * (1 - candidates.counts / self.cases.size)
            ),
            np.inf,
        )
        # Points against a finding are points for its opposite, where that is allowed.
        prices[1, (candidates.opposites >= 0) & allowed[0, candidates.opposites]] += NEGATIVE_PRICE
        return prices
