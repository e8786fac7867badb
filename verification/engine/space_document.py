"""An input space as stored JSON."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from scoreweb.errors import InputError
from verification.engine.folding import Fold
from verification.engine.inputs import Input, Value
from verification.engine.space import Space

VERSION = 1


def to_document(space: Space) -> dict[str, Any]:
    fold = space.fold and {
        "variable": space.fold.variable,
        "keep": [list(pair) for pair in space.fold.levels],
        "reject": list(space.fold.reject),
    }
    return {
        "version": VERSION,
        "variables": [
            {
                "name": each.name,
                "values": [_write_value(value) for value in each.listed],
                "thresholds": [f"{threshold:f}" for threshold in each.thresholds],
                "step": each.step and f"{each.step:f}",
                "unknown": each.unknown,
            }
            for each in space.inputs
        ],
        "exclude": list(space.exclude),
        "derived": [list(pair) for pair in space.derived],
        "fold": fold,
        "recommendations": list(space.recommendations),
    }


def from_document(document: Mapping[str, Any]) -> Space:
    if document["version"] > VERSION:
        raise InputError("This input space was saved by a newer release of ScoreWeb.")
    fold = document["fold"]
    return Space(
        inputs=tuple(map(read_input, document["variables"])),
        exclude=tuple(document["exclude"]),
        derived=tuple((name, text) for name, text in document["derived"]),
        fold=fold and Fold(fold["variable"], dict(fold["keep"]), tuple(fold["reject"])),
        recommendations=tuple(document["recommendations"]),
    )


def read_input(variable: Mapping[str, Any]) -> Input:
    return Input(
        name=variable["name"],
        listed=tuple(map(_read_value, variable["values"])),
        thresholds=tuple(map(Decimal, variable["thresholds"])),
        step=variable["step"] and Decimal(variable["step"]),
        unknown=variable["unknown"],
    )


def _write_value(value: Value) -> dict[str, Any]:
    written: dict[str, Any] = {"label": value.label}
    if isinstance(value.meaning, Decimal):
        written["number"] = str(value.meaning)
    elif value.meaning != value.label:
        written["meaning"] = value.meaning
    if value.alike:
        written["alike"] = [_write_value(other) for other in value.alike]
    return written


def _read_value(written: Mapping[str, Any]) -> Value:
    label = written["label"]
    meaning = Decimal(written["number"]) if "number" in written else written.get("meaning", label)
    return Value(label, meaning, tuple(map(_read_value, written.get("alike", ()))))
