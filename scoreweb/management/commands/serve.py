import signal
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import connection
from waitress.server import create_server

from knowledge.demo import BREAST_CANCER, SONOGRAPHY
from scoreweb import commands
from scoreweb.accounts.links import sign_in_path
from scoreweb.accounts.services import administrator
from scoreweb.errors import InputError
from scoreweb.jobs.queue import put_back_all
from scoreweb.processes import embedded_worker
from verification.demo.project import DIABETES

LOOPBACK = "127.0.0.1"


class Command(commands.DataCommand):
    help = "Start the site and a worker, and print a link that signs you in."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=commands.whole(0, 65535), default=8000)
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on")
        parser.add_argument("--demo", action="store_true", help="add the example projects")

    def handle(self, host: str, port: int, demo: bool, **_: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        server = listen(host, port)
        if settings.EMBEDDED_WORKER:
            put_back_all()
        if demo:
            self.add_demos()
        local = f"http://{LOOPBACK}:{server.effective_port}"
        lines = [f"ScoreWeb runs at {settings.SITE_URL or local}/ with its data in {settings.HOME}"]
        if host == LOOPBACK and not settings.SITE_URL:
            lines.append(f"Sign in (this link works once): {local}{sign_in_path(administrator())}")
        else:
            # A server's output goes to logs, which more people can read.
            lines.append("For a link that signs you in, run: scoreweb signin")
        connection.close()
        with embedded_worker() if settings.EMBEDDED_WORKER else nullcontext():
            self.stdout.write("\n".join([*lines, "Ctrl-C stops it."]))
            self.stdout.flush()
            server.run()

    def add_demos(self) -> None:
        owner = administrator()
        for demo in (BREAST_CANCER, SONOGRAPHY, DIABETES):
            if not demo.exists(owner):
                self.stdout.write(f"Preparing “{demo.name}”…")
                self.stdout.flush()
                demo.create(owner)


def listen(host: str, port: int) -> Any:
    try:
        return create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="",
            max_request_body_size=settings.MAX_REQUEST_BYTES,
            # With an https address, a proxy in front of the site ends the TLS connection.
            url_scheme="https" if settings.SITE_URL.startswith("https://") else "http",
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another port with --port."
        ) from error
