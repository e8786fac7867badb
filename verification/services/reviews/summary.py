"""How the reviewers compare, and how the guideline differs from the one that they last read."""

from collections import Counter

from verification.engine.agreement import Agreement, agreement
from verification.models.reviews import Judgement, Review
from verification.services.reviews.carrying import Revision
from verification.services.reviews.desk import Desk


def reviewers_agreement(desk: Desk) -> Agreement | None:
    """Over their own verdicts, before settling. Those carried for all of them say nothing."""
    if not desk.review.revealed or desk.review.panel().count() < 2:
        return None
    inherited = set(desk.review.verdicts.filter(reviewer=None).values_list("item", "given_at"))
    return agreement(
        [
            [verdict.value for verdict in verdicts]
            for item, verdicts in desk.verdicts.items()
            if any((item, verdict.given_at) not in inherited for verdict in verdicts)
        ]
    )


def disagreements(desk: Desk) -> list[str]:
    """The items on which reviewers differed, whether settled or not."""
    given = desk.verdicts
    return [item for item in desk.items if len({each.value for each in given.get(item, ())}) > 1]


def counts(desk: Desk) -> list[tuple[str, int]]:
    found = Counter(desk.standing.values())
    return [(value, found[value]) for value in Judgement.values]


def revision_to_read(review: Review) -> Revision | None:
    """Since the last review that was judged to its end, or else since the first."""
    earlier = review.previous
    while earlier and not earlier.revealed and earlier.previous:
        earlier = earlier.previous
    if earlier is None:
        return None
    revision = Revision(earlier.guideline, review.guideline)
    went_back = review.previous and review.previous.guideline_id != review.guideline_id
    return revision if revision.changed or went_back else None
