"""A project's ontology. Every change goes through `change_terms`, which checks and records it."""

from knowledge.formats.ontology.terms import Terms
from knowledge.services.ontology.changes import apply_ontology, change_terms
from knowledge.services.ontology.rows import load_ontology, load_terms

__all__ = ["Terms", "apply_ontology", "change_terms", "load_ontology", "load_terms"]
