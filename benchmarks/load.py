"""Twenty users browse and edit on a real `serve`, first alone and then beside running jobs.

Each user waits one to three seconds between requests, and every third request is an edit. Several
users share each score, so some saves are refused as stale; those are counted, and are no errors.
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.harness import client_of, parser, print_table, scratch_project

USERS = 20
STARTING_SECONDS = 10  # the worker and the other web processes start after the link is printed


@dataclass
class Log:
    seconds: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)
    saved: list[str] = field(default_factory=list)  # the reasons of the edits that were confirmed


class Scene:
    """One project with learned scores, and the diabetes system under review."""

    def __init__(self, cases: Path) -> None:
        self.project, self.owner = project, owner = scratch_project()

        from knowledge.services.imports import import_cases
        from knowledge.services.learning.runs import adopt_result, start_learning
        from scoreweb.jobs.runner import run_queued
        from verification.demo.project import DIABETES

        data = cases.read_bytes()
        self.cases = import_cases(project, owner, cases.stem, cases.name, data, ["diagnoses"])
        learning = start_learning(project, owner, self.cases, folds=3, compare=False)
        run_queued()
        self.draft = adopt_result(learning.results.get(), owner, "Scores")
        DIABETES.fill(project, owner)
        review = project.reviews.get()
        things = (project, self.cases, learning, self.draft, review, review.view, review.guideline)
        self.pages = [each.get_absolute_url() for each in things]
        self.pages += [self.url("knowledge:case_list", self.cases), review.view.urls["drawing"]]
        self.pages += [self.url("knowledge:consultation", self.draft), self.url("projects:history")]

    def url(self, route: str, *rows: Any) -> str:
        from django.urls import reverse

        return reverse(route, args=[self.project.pk, *(row.pk for row in rows)])

    def keep_busy(self) -> None:
        from knowledge.services.learning.runs import start_learning
        from scoreweb.jobs.models import ACTIVE
        from verification.services.runs import start_run

        active = self.project.jobs.filter(state__in=ACTIVE, parent=None)
        if not active.filter(task__startswith="knowledge").exists():
            start_learning(self.project, self.owner, self.cases)
        if not active.filter(task__startswith="verification").exists():
            start_run(self.project.systems.get(), self.owner)


def visit(scene: Scene, site: str, name: str, until: float, log: Log) -> None:
    from scoreweb.accounts.models import User
    from scoreweb.projects.models import Role

    user, draw = User.objects.create_user(name), random.Random(name)
    scene.project.memberships.create(user=user, role=Role.ENGINEER)
    token = "x" * 32
    cookies = {"sessionid": client_of(user).cookies["sessionid"].value, "csrftoken": token}
    score = draw.choice(list(scene.draft.scores.select_related("diagnosis")))
    rules = list(score.rules.values_list("key", flat=True))
    # Without TLS, so that twenty clients do not load the certificates while the clock runs.
    web = httpx.Client(base_url=site, cookies=cookies, timeout=60, trust_env=False, verify=False)

    def ask(path: str, fields: dict[str, Any] | None = None) -> httpx.Response:
        time.sleep(draw.uniform(1, 3))
        method, start = "POST" if fields else "GET", time.perf_counter()
        answer = web.request(method, path, data=fields, headers={"X-CSRFToken": token})
        log.seconds.append(time.perf_counter() - start)
        log.statuses[answer.status_code] += 1
        return answer

    while time.monotonic() < until:
        ask(draw.choice(scene.pages))
        ask(score.get_absolute_url())
        revision = type(scene.draft).objects.get().revision
        rule, reason = score.rules.get(key=draw.choice(rules)), f"{name} at {time.time()}"
        fields = {"action": "points", "rule": rule.key, "points": -rule.points, "reason": reason}
        fields |= {"diagnosis": score.diagnosis.key, "revision": revision}
        answer = ask(scene.url("knowledge:edit_rule_base", scene.draft), fields)
        # The same edit by a colleague, a moment before, is confirmed without a second row.
        if answer.status_code == 200 and int(answer.json()["revision"]) > revision:
            log.saved.append(reason)
    web.close()


def measure(scene: Scene, site: str, seconds: int, busy: bool) -> Log:
    log, until = Log(), time.monotonic() + seconds
    with ThreadPoolExecutor(USERS) as pool:
        names = [f"{'busy' if busy else 'quiet'}-{number}" for number in range(USERS)]
        visits = [pool.submit(visit, scene, site, name, until, log) for name in names]
        while busy and time.monotonic() < until:
            scene.keep_busy()
            time.sleep(0.2)
        for each in visits:
            each.result()
    return log


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seconds", type=int, default=60)
    given = options.parse_args()
    scene = Scene(given.shared / "cases/mi_complications.csv")

    from django.conf import settings

    from tests.installation import Installation

    with Installation(settings.HOME) as installation:
        site = installation.serve().url
        time.sleep(STARTING_SECONDS)
        logs = [measure(scene, site, given.seconds, busy) for busy in (False, True)]
    stored = set(scene.draft.edits.values_list("reason", flat=True))
    quiet = np.percentile(logs[0].seconds, 95)

    def row(name: str, log: Log) -> list[object]:
        median, slow = np.percentile(log.seconds, [50, 95])
        errors = sum(n for status, n in log.statuses.items() if status not in (200, 409))
        edits = [len(log.saved), log.statuses[409], len(set(log.saved) - stored)]
        times = [f"{median * 1000:.0f}", f"{slow * 1000:.0f}", f"{slow / quiet:.1f}"]
        return [name, len(log.seconds), errors, *edits, *times]

    header = ["Jobs", "Requests", "Errors", "Edits saved", "Stale", "Lost", "Median ms"]
    rows = map(row, ["none", "learning and verification"], logs)
    print_table([*header, "95th percentile ms", "Ratio to no jobs"], rows)
    print("\nFailed jobs:", scene.project.jobs.filter(state="failed").count())


if __name__ == "__main__":
    main()
