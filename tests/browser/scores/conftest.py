from tests.knowledge.clinic import cases, draft  # noqa: F401
