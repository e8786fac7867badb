"""What a system's version is made from: a file, a service's address or a function's name."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from knowledge.engine.spelling import clean
from scoreweb.errors import InputError
from verification.engine.space import Space
from verification.models.systems import Kind
from verification.services import subjects
from verification.systems import base
from verification.systems.endpoint import Endpoint
from verification.systems.function import source_hash
from verification.systems.loading import from_bytes, kind_of
from verification.systems.system_file import SystemFile, read_system_file

SETTINGS_VERSION = 1


@dataclass(frozen=True)
class Source:
    kind: str
    system: base.System | None  # None while it is run elsewhere and has sent nothing back
    name: str = ""
    sha256: str = ""
    data: bytes = field(default=b"", repr=False)
    part: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    token: str = field(default="", repr=False)


ELSEWHERE = Source(Kind.OFFLINE, None)


def from_file(file_name: str, data: bytes, part: str = "", kind: str = "") -> Source:
    kind = kind or kind_of(file_name)
    if kind == "yaml":
        raise InputError("A YAML file only describes a system. Upload the system's own file.")
    system = from_bytes(kind, data, file_name, part)
    return Source(kind, system, clean(file_name), hashlib.sha256(data).hexdigest(), data, part)


def from_endpoint(endpoint: Endpoint, token: str = "", release: str = "") -> Source:
    """`release` is the user's name for what the service runs now, which its address cannot tell."""
    asked = [endpoint.url, endpoint.method, endpoint.template, endpoint.output, release]
    return Source(
        kind=Kind.HTTP,
        system=subjects.service(endpoint, token),
        name=release or "Web service",
        sha256=hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest(),
        settings={"version": SETTINGS_VERSION, "endpoint": asdict(endpoint), "release": release},
        token=token,
    )


def from_function(target: str, vectorised: bool = False) -> Source:
    system = subjects.function(target, vectorised)
    settings = {"version": SETTINGS_VERSION, "target": target, "vectorised": vectorised}
    return Source(Kind.PYTHON, system, target, source_hash(target), settings=settings)


def from_upload(
    file_name: str, data: bytes, part: str = "", description: bytes = b""
) -> tuple[Source, Space | None]:
    """A system's own file, perhaps with a YAML description of its space; or such a YAML alone."""
    if kind_of(file_name) != "yaml":
        described = read_uploaded_yaml(description) if description else None
        part = part or (described.text("diagnosis", "decision", "sheet") if described else "")
        source = from_file(file_name, data, part)
        return source, described.space(source.system) if described else None
    described = read_uploaded_yaml(data)
    if described.kind not in ("", "http"):
        raise InputError(
            "This YAML file names another file. Upload that one as the system, and the YAML file "
            "as its description."
        )
    if not described.kind:
        return ELSEWHERE, described.space(None)
    if described.text("token_env") or "headers" in described.settings:
        raise InputError(
            "An uploaded file cannot have “token_env” or “headers”. Give the secret as the token, "
            "which is never shown again."
        )
    return from_endpoint(described.endpoint(), described.text("token")), described.space(None)


def read_uploaded_yaml(data: bytes) -> SystemFile:
    described = read_system_file(data)
    if described.kind == "python":
        raise InputError(
            "An uploaded file cannot name a Python function, since that would run code. Use the "
            "command “scoreweb verify”, or ask an administrator to offer the function here."
        )
    return described
