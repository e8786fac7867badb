"""Learning a draft's scores again. The run only proposes: it changes no rule by itself."""

from dataclasses import replace

from django.db import transaction

from knowledge import models
from knowledge.engine.editing.draft import Basics, Draft
from knowledge.engine.learning.settings import Method
from knowledge.engine.score import RuleBase
from knowledge.services.learning import learned_rule_base, settings_of, start_learning, terms_of
from knowledge.services.scores import saving
from knowledge.services.scores.drafts import as_learned, under_current_terms
from knowledge.services.scores.learner import settings_for
from knowledge.services.scores.workspace import Workspace
from scoreweb.accounts.models import User
from scoreweb.errors import InputError
from scoreweb.jobs.services import cancel


@transaction.atomic
def start(
    rule_base: models.RuleBase,
    user: User,
    cases: models.CaseBaseVersion,
    method: Method,
    max_rules: int | None = None,
    evaluate: bool = False,
) -> models.Relearning:
    """The draft takes these cases for its figures, so that both sides are judged on them."""
    workspace = saving.locked(rule_base)
    row, draft = workspace.row, workspace.draft
    if models.Relearning.objects.filter(rule_base=row).exists():
        raise InputError("These scores are being learned again already. Reload the page.")
    earlier = settings_for(workspace, cases)
    fixed = earlier.fixed_threshold and method == earlier.method
    settings = replace(earlier, method=method, max_rules=max_rules, fixed_threshold=fixed)
    learning = start_learning(
        row.project, user, cases, settings, evaluate, compare=False, terms=workspace.terms
    )
    if changes := draft.changes_to(draft.put(replace(draft.basics, cases=cases.key))):
        saving.store(workspace, user, changes, f"took the cases of “{cases}”, to learn again")
    return models.Relearning.objects.create(rule_base=row, learning=learning)


def under_way(rule_base: models.RuleBase) -> models.Relearning | None:
    rows = models.Relearning.objects.select_related("learning__job", "learning__version__case_base")
    return rows.filter(rule_base=rule_base).first()


def learned_before(workspace: Workspace) -> Draft:
    stored = workspace.row.learned
    parts = workspace.keyed.surviving_parts(stored) if stored else []
    return Draft(Basics("", workspace.draft.basics.scale)).put(*parts)


def learned_now(workspace: Workspace, relearning: models.Relearning) -> RuleBase:
    learning = relearning.learning
    new = under_current_terms(learned_rule_base(learning), terms_of(learning), workspace.terms)
    return replace(new, exclusive=workspace.draft.basics.exclusive)


@transaction.atomic
def finish(relearning: models.Relearning, user: User) -> None:
    """From now on the experts' edits are what differs from this run, rejections included."""
    workspace, learning = saving.locked(relearning.rule_base), relearning.learning
    row, new = workspace.row, learned_now(workspace, relearning)
    row.learned = as_learned(workspace.keyed, new, settings_of(learning), terms_of(learning))
    row.save(update_fields=["learned"])
    saving.note(row, user, f"finished going through learning run {learning.number}")
    relearning.delete()


@transaction.atomic
def discard(relearning: models.Relearning, user: User) -> None:
    """What was accepted stays."""
    learning = relearning.learning
    if learning.job:
        cancel(learning.job)
    saving.note(relearning.rule_base, user, f"set learning run {learning.number} aside")
    relearning.delete()
