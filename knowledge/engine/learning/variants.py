"""What a comparison tries: both learners at several sizes, without and with knowledge."""

import math
from dataclasses import replace

from knowledge.engine.background import has_knowledge
from knowledge.engine.learning.settings import METHODS, Settings
from knowledge.engine.ontology import Ontology
from knowledge.engine.spelling import counted

SIZES = (1, 2, 3, 4, 5, 6, 8, 10)
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)


def variants_of(settings: Settings, ontology: Ontology) -> list[Settings]:
    """These settings first, and then their neighbours."""
    paper = settings.method == "paper"
    # Pinned points stand on one scale, which both learners then have to use.
    base = replace(settings, scale=settings.used_scale) if settings.pinned else settings
    variants = []
    for knowledge in (False, True) if has_knowledge(ontology) else (settings.knowledge,):
        each = replace(base, knowledge=knowledge)
        for size in dict.fromkeys([*SIZES, None, None if paper else settings.max_rules]):
            variants.append(replace(each, method="tuned", max_rules=size, fixed_threshold=False))
        for threshold in sorted({*THRESHOLDS, settings.threshold_c}):
            size = settings.max_rules if paper else None
            variants.append(replace(each, method="paper", max_rules=size, threshold_c=threshold))
    return [settings, *(each for each in variants if each != base)]


def label(settings: Settings) -> str:
    """What sets a variant apart from the others, its knowledge aside."""
    size = f"at most {counted(settings.max_rules, 'rule')}" if settings.max_rules else ""
    if settings.method == "tuned":
        return f"{METHODS['tuned']}, {size or 'automatic size'}"
    parts = METHODS["paper"], f"threshold_c {settings.threshold_c:g}", size
    return ", ".join(filter(None, parts))


def position(settings: Settings) -> tuple[bool, bool, float]:
    """Sorts the variants of each learner from the fewest rules to the most."""
    size = -settings.threshold_c if settings.method == "paper" else settings.max_rules or math.inf
    return settings.method == "paper", settings.knowledge, size
