"""Where a command may write."""

from pathlib import Path

from scoreweb.errors import InputError


def check_output(out: Path, *inputs: str | None) -> None:
    if out.exists() and any(each and out.samefile(each) for each in inputs):
        raise InputError(f"--out would overwrite the input {out}. Name another file.")
