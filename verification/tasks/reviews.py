from scoreweb.jobs.attempt import Attempt
from scoreweb.jobs.services import task
from verification.models.reviews import Review
from verification.services.reviews.carrying import Carrying


@task("verification.carry")
def carry(attempt: Attempt, review_id: int) -> None:
    review = Review.objects.get(pk=review_id)
    assert review.previous is not None
    carrying = Carrying(review, review.previous, attempt.progress)
    with attempt.finishing():
        carrying.store()
