"""Strict reading of parsed JSON, with messages that say where the fault is."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any

from knowledge.engine.ontology import MAX_NAME
from knowledge.engine.spelling import UNSTORABLE, suggestion
from knowledge.formats.text import decode
from scoreweb.errors import InputError


def parse(data: bytes | str) -> object:
    """Accents are composed, so that a name is the same however a keyboard spelled it."""
    content = unicodedata.normalize("NFC", data if isinstance(data, str) else decode(data))
    if not content.strip():
        raise InputError("The file is empty.")
    try:
        return json.loads(content, object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        near = shown(content[max(error.pos - 15, 0) : error.pos + 15])
        raise InputError(
            f"This is not valid JSON at {place}, near {near}: {error.msg}. JSON allows no "
            "comments, and no comma before a closing bracket."
        ) from None
    except (RecursionError, ValueError):
        raise InputError("This JSON is nested too deeply, or has too long a number.") from None


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        distinct([key for key, _ in pairs], "The key")
    return found


def shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return UNSTORABLE.sub("?", text if len(text) <= 60 else f"{text[:60]}…")


def mapping(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be an object in {{ }}, not {shown(value)}.")
    return value


def keyed(
    value: object, what: str, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, Any]:
    """An object with just these keys, so that a misspelt one is never passed over."""
    found = {key: part for key, part in mapping(value, what).items() if part is not None}
    allowed = [*required, *optional]
    for key in found:
        if key not in allowed:
            hint = suggestion(key, allowed)
            raise InputError(f"{what} cannot have the key {shown(key)}. {hint}")
    for key in required:
        if key not in found:
            raise InputError(f"{what} needs the key “{key}”.")
    return found


def listed(value: object, what: str, most: int) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{what} must be a list in [ ], not {shown(value)}.")
    if len(value) > most:
        raise InputError(f"{what} has {len(value):,} entries, and the limit is {most:,}.")
    return value


def text(value: object, what: str, blank: bool = False) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be text in quotes, not {shown(value)}.")
    if not (blank or value.strip()) or len(value) > MAX_NAME or UNSTORABLE.search(value):
        raise InputError(f"{what} must have 1 to {MAX_NAME} printable characters.")
    return value


def texts(value: object, what: str, most: int) -> tuple[str, ...]:
    found = [text(each, f"Each entry of {what}") for each in listed(value, what, most)]
    distinct(found, f"In {what},")
    return tuple(found)


def distinct(names: list[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{what} {shown(name)} occurs twice. Keep one.")


def number(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{what} must be a number without quotes, not {shown(value)}.")
    if abs(value) > 1e300 or math.isnan(value):
        raise InputError(f"{what} must be a finite number, not {shown(value)}.")
    return float(value)


def whole(value: object, what: str) -> int:
    if not (found := number(value, what)).is_integer():
        raise InputError(f"{what} must be a whole number, not {shown(value)}.")
    return int(found)
