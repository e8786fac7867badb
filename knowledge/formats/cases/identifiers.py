"""Which columns are likely to identify a patient. They are left out unless the user keeps them."""

import re

import numpy as np

from knowledge.engine.spelling import fold_name
from knowledge.formats.cases.cells import Cells

NUMBER = r"(id|identifier|no|nr|num|number|nummer|#)"
PATIENT = re.compile(
    rf"(patient(en)?|pat|pt|subject|subj|participant|person|nhs) ?{NUMBER}|patient code|pid|usubjid"
    r"|(patient |pat )?(mrn|pseudonym)|(medical record|hospital) (no|number)"
)
# These may number the patients, or only their stays.
RECORD = re.compile(rf"(study|record|case|fall) ?{NUMBER}|id|patient|subject|participant")
PERSONAL = re.compile(
    r"\b((first|last|family|given|middle|maiden|full|patient|patients|patient's) ?name"
    r"|surname|forename|vorname|nachname|pr[ée]nom|apellidos?|cognome|achternaam|initials"
    r"|dob|date of birth|birth ?(date|day)|geburtsdatum|geb datum"
    r"|address|street|post ?code|postal code|zip|zipcode|plz|(tele)?phone|telefon|e ?mail|ssn|mrn"
    rf"|(social security|insurance|nhs|hospital|passport|accession) ?{NUMBER})\b"
    r"|^(name|nom|nombre|nome|naam)$"
)
# These also name real questions, so their cells must be mostly different too.
NUMBERING = re.compile(
    rf"(^|\s){NUMBER}$|^id |^(index|row|unnamed: \d+|case|record|code|s/n|serial)$"
    r"|^(encounter|admission|visit|episode|account|csn|sample|specimen)$"
)
DATE = re.compile(r"(^|\s)(date|fecha)($| of | de )|datum$")
MONTH = r"(?i:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\pL*"
CONTENTS = {
    "it holds dates": r"^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[-. ]*{MONTH}[-. ]*\d{{2,4}}|{MONTH}\.? \d\d?, \d{{4}}"
    r"|(19|20)\d\d(0\d|1[012])[0-3]\d)([T :]\d.*)?$",
    "it holds e-mail addresses": r"^[^@\s]+@[^@\s]+\.\w+$",
    "it holds phone or insurance numbers": r"^(\+\d[\d ()/-]{7,}"
    r"|\(?\d{2,5}\)?[ /-]+\d{2,4}[ -]\d{4,})$",
}


def words(name: str) -> str:
    return fold_name(re.sub(r"(?<=[a-z])(?=[A-Z])|\.-?", " ", name))


def is_patient_id(cells: Cells) -> bool:
    """A column with one study's number, or with “inpatient” and “outpatient”, is none."""
    name = words(cells.column.name)
    if PATIENT.fullmatch(name):
        return True
    return bool(RECORD.fullmatch(name)) and cells.distinct > min(3, cells.filled / 10)


def patient_rank(cells: Cells) -> tuple[bool, int]:
    """Of several ids, the lowest is the patient's."""
    return not PATIENT.fullmatch(words(cells.column.name)), cells.distinct


def why_identifier(cells: Cells) -> str:
    """Empty for a column that is likely to be a real question."""
    name = words(cells.column.name)
    whole = cells.plain[~np.isnan(cells.plain)]
    is_whole = bool((whole == whole.round()).all())
    varied = cells.distinct >= 0.8 * cells.filled and cells.distinct > 2
    if is_patient_id(cells) or (PERSONAL.search(name) and not is_measure(name, cells)):
        return "its name suggests an identifier"
    if NUMBERING.search(name) and is_whole:
        strong = re.search(r"\bid\b", name) and cells.distinct > 10
        if strong or (varied and cells.distinct >= 10):
            return "its name suggests an identifier"
    for reason, pattern in CONTENTS.items() if cells.words or is_whole else ():
        if cells.share(cells.matching(pattern)) > 0.5:
            return reason
    if DATE.search(name) and len(whole) and whole.min() > 1000:
        return "it holds dates"  # as a spreadsheet counts days
    if len(whole) == cells.filled >= 20 and whole[0] in (0, 1) and (np.diff(whole) == 1).all():
        return "it numbers the rows"
    long = len(whole) >= 10 and is_whole and whole.min() >= 1e7 and (whole % 10).any()
    return "it holds long numbers that all differ" if long and varied else ""


def is_measure(name: str, cells: Cells) -> bool:
    """Such as “mobile phone hours” or “street drug use”: the telling word is not the last."""
    last = PERSONAL.search(name)
    return bool(last and last.end() < len(name) and cells.distinct < 0.5 * cells.filled)
