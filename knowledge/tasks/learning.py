from knowledge.models import Learning, Validation
from knowledge.services.learning import validations
from scoreweb.jobs.attempt import Attempt
from scoreweb.jobs.services import task
from scoreweb.progress import part

PARTS_END = 0.97


@task("knowledge.learn")
def learn(attempt: Attempt, learning_id: int) -> None:
    from knowledge.services.learning import work

    learning = Learning.objects.get(pk=learning_id)
    if learning.folds:
        each = [{"learning_id": learning_id, "fold": at} for at in (None, *range(learning.folds))]
        attempt.parts("knowledge.learn_part", each, "Learning and cross-validating", PARTS_END)
        parts = list(learning.parts.all())
    else:
        parts = [work.learn_part(learning, None, part(attempt.progress, 0, PARTS_END))]
    results = work.put_together(learning, parts, part(attempt.progress, PARTS_END, 1))
    with attempt.finishing():
        work.store_results(learning, results)


@task("knowledge.learn_part")
def learn_part(attempt: Attempt, learning_id: int, fold: int | None) -> None:
    from knowledge.services.learning import work

    learned = work.learn_part(Learning.objects.get(pk=learning_id), fold, attempt.progress)
    with attempt.finishing():
        learned.save()


@task("knowledge.validate")
def validate(attempt: Attempt, validation_id: int) -> None:
    validation = Validation.objects.get(pk=validation_id)
    validations.validate(validation)
    with attempt.finishing():
        validation.save(update_fields=["assessment", "notes"])
