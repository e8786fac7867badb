"""The one navigation, which follows the loop from cases to a signed review."""

from dataclasses import dataclass

from django.urls import NoReverseMatch, reverse

from scoreweb.projects.models import Membership, Role


@dataclass(frozen=True)
class Section:
    title: str
    route: str
    role: Role
    purpose: str = ""


LOOP = (
    Section("Cases", "knowledge:case_bases", Role.ENGINEER, "Import a case base and check it."),
    Section(
        "Knowledge",
        "knowledge:ontology",
        Role.ENGINEER,
        "Name the terms, and set cut-offs, normal values and partition classes.",
    ),
    Section(
        "Learn",
        "knowledge:learnings",
        Role.ENGINEER,
        "Learn scores from the cases, and see how well they do on cases held out.",
    ),
    Section(
        "Scores",
        "knowledge:rule_bases",
        Role.REVIEWER,
        "Edit the score cards, try a patient, and freeze a version.",
    ),
    Section(
        "Verify",
        "verification:systems",
        Role.REVIEWER,
        "Run a score or any other system on every input, and read its behaviour as a tree.",
    ),
    Section(
        "Guidelines",
        "verification:guidelines",
        Role.REVIEWER,
        "Keep the texts that a system should follow.",
    ),
    Section(
        "Review",
        "verification:reviews",
        Role.REVIEWER,
        "Judge the tree beside the guideline, and sign.",
    ),
)
HOUSEKEEPING = (
    Section("Jobs", "jobs:list", Role.ENGINEER),
    Section("History", "projects:history", Role.ENGINEER),
    Section("Members", "projects:members", Role.REVIEWER),
    Section("Settings", "projects:settings", Role.OWNER),
)


def links(sections: tuple[Section, ...], membership: Membership) -> list[tuple[Section, str]]:
    """The sections that this member may open, with their addresses."""
    found = []
    for section in sections:
        if membership.role >= section.role:
            try:
                found.append((section, reverse(section.route, args=[membership.project_id])))
            except NoReverseMatch:
                continue
    return found
