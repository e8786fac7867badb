"""Verifying one diagnosis of a frozen ScoreWeb score, in one step."""

from knowledge.models.scores import RuleBaseVersion
from knowledge.services.ontology import Terms
from scoreweb.accounts.models import User
from scoreweb.jobs.models import ACTIVE
from verification.models import Run
from verification.models.systems import Kind
from verification.services import sources
from verification.services.runs import start_run
from verification.services.systems import add_system, add_version


def verify_score(frozen: RuleBaseVersion, diagnosis: str, user: User) -> Run:
    """Each frozen version is a version of one system. A run that exists is not repeated."""
    rule_base = frozen.rule_base
    source = sources.from_file(str(frozen), frozen.document.encode(), diagnosis, Kind.SCORES)
    # By the diagnosis's stable key, so that a renamed one is still the same system.
    keys = Terms.from_json(frozen.terms).diagnosis_keys
    origin = f"{rule_base.key} {keys.get(diagnosis, diagnosis)}"
    system = rule_base.project.systems.filter(origin=origin).first()
    if system is None:
        name = f"{diagnosis} ({rule_base})"
        system = add_system(rule_base.project, user, name, source, origin=origin)
    same = system.runs.filter(version__sha256=source.sha256, version__source=source.name)
    if run := same.exclude(finished_at=None).first() or same.filter(job__state__in=ACTIVE).first():
        return run
    latest = system.latest
    if not latest or (latest.sha256, latest.source) != (source.sha256, source.name):
        add_version(system, user, source)
    return start_run(system, user)
