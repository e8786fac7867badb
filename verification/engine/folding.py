"""Turns a critiquing system's proposal variable into its output, after Lamy et al. (2008)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from scoreweb.errors import InputError
from verification.engine.behaviour import ERROR, Behaviour, Outputs
from verification.engine.columns import code_type, encode, group

# How a fold names an answer that has no output at all, such as "no alert".
NO_OUTPUT = "(none)"


@dataclass(frozen=True)
class Fold:
    variable: str
    keep: Mapping[str, str]  # the outputs that accept a proposal, each with its level
    reject: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.keep:
            raise InputError("The fold keeps no output. List those that accept a proposal.")
        for output in self.reject:
            if output in self.keep:
                raise InputError(f"The fold both keeps and rejects “{output}”.")

    @property
    def levels(self) -> list[tuple[str, str]]:
        return list(self.keep.items())

    def check(self, outputs: Iterable[Outputs]) -> None:
        given = {output for each in outputs for output in each or (NO_OUTPUT,)}
        listed = {*self.keep, *self.reject}
        if unlisted := sorted(each for each in given - listed if not each.startswith(ERROR)):
            named = ", ".join(f"“{output}”" for output in unlisted[:10])
            raise InputError(
                f"The system also answers {named}. List every output in the fold, as kept or "
                "as rejected."
            )

    def recommendations(self, outputs: Outputs, proposal: str) -> list[str]:
        given = outputs or (NO_OUTPUT,)
        errors = [each.removeprefix(ERROR) for each in given if each.startswith(ERROR)]
        levels = [self.keep[each] for each in given if each in self.keep]
        if levels and any(each in self.reject for each in given):
            levels, errors = [], [*errors, "both accepted and rejected"]
        accepted = [f"{level}: {proposal}" if level else proposal for level in levels]
        return accepted + [f"{ERROR}{proposal}: {error}" for error in errors]


def folded(behaviour: Behaviour, fold: Fold) -> Behaviour:
    """One vector for each combination of the other variables, with the proposals it accepts."""
    fold.check(behaviour.outputs)
    at = [variable.name for variable in behaviour.variables].index(fold.variable)
    proposals = behaviour.variables[at].values
    variables = behaviour.variables[:at] + behaviour.variables[at + 1 :]
    codes = behaviour.codes[:at] + behaviour.codes[at + 1 :]
    patients, examples = group(codes, [len(variable.values) for variable in variables])

    # A proposal that a constraint excludes was never asked, and gets the code after the last.
    unasked = len(behaviour.outputs)
    answers = np.full((len(proposals), len(examples)), unasked, dtype=code_type(unasked + 1))
    answers[behaviour.codes[at], patients] = behaviour.outcomes
    patterns, shown_by = group(list(answers), [unasked + 1] * len(proposals))

    def accepted(pattern: list[int]) -> Outputs:
        asked = [pair for pair in zip(pattern, proposals, strict=True) if pair[0] != unasked]
        found = (fold.recommendations(behaviour.outputs[code], name) for code, name in asked)
        return tuple(sorted({each for several in found for each in several}))

    outputs = encode(map(accepted, answers[:, shown_by].T.tolist()))
    return replace(
        behaviour,
        variables=variables,
        codes=tuple(column[examples] for column in codes),
        outcomes=outputs.codes.astype(np.int32)[patterns],
        outputs=tuple(outputs.values),
    )
