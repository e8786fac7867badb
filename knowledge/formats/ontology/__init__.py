"""Ontologies in files: the YAML format, and terms from OBO and OWL."""
