"""The one expression language: the simple part of DMN's FEEL, which conditions share."""
