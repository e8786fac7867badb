"""Learning runs: starting them, and reading what they learned."""

from knowledge.services.learning.runs import (
    learned_rule_base,
    settings_of,
    start_learning,
    terms_of,
)

__all__ = ["learned_rule_base", "settings_of", "start_learning", "terms_of"]
