"""The Celery app. It has one task, which runs the job row that its message names."""

from celery import Celery
from django.conf import settings

from scoreweb.jobs import runner

app = Celery("scoreweb")
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_max_retries=None,
    broker_transport_options={"polling_interval": 0.02} if settings.EMBEDDED_WORKER else {},
    # Acknowledged late, a long job would be started twice. The feeder makes up for lost messages.
    task_acks_late=False,
    task_ignore_result=True,
    # The memory broker settles acknowledgements only every two seconds, which would stall a
    # worker that waits for them. It has one consumer, and the feeder keeps its queue short.
    worker_prefetch_multiplier=0 if settings.EMBEDDED_WORKER else 1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_max_memory_per_child=1024**2,  # in KiB: give back what a large job took
)

run_job = app.task(runner.run, name="scoreweb.run_job")
