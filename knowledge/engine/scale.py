"""The points that a rule may give."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from scoreweb.errors import InputError

MAX_POINTS = 1000
MAX_CATEGORIES = 200


def signed(points: int) -> str:
    """Points as a card prints them, with a real minus sign."""
    return f"{points:+}".replace("-", "−") if points else "0"


@dataclass(frozen=True)
class Scale:
    name: str
    categories: Mapping[int, str] = field(hash=False)  # the allowed points, with their names

    def category(self, points: int) -> str:
        """The name of these points, if it says more than the number does."""
        name = self.categories.get(points, "")
        return "" if name in (f"{points:+}", str(points), signed(points)) else name

    def check(self, points: int) -> None:
        if points not in self.categories:
            allowed = ", ".join(map(signed, sorted(self.categories)))
            raise InputError(f"The scale has no {signed(points)}. Its points are {allowed}.")

    def nearest(self, points: float) -> int:
        """The closest allowed points, of the same sign if there are any. Ties go towards 0."""
        alike = [each for each in self.categories if each * points > 0] or list(self.categories)
        return min(alike, key=lambda each: (abs(each - points), abs(each)))


CATEGORIES = Scale("categories", {-16: "S-3", -4: "S-2", -1: "S-1", 1: "S1", 4: "S2", 16: "S3"})
POINTS = Scale("points", {points: f"{points:+}" for points in range(-5, 6) if points})
SCALES = {scale.name: scale for scale in (POINTS, CATEGORIES)}


def own_scale(name: str, categories: Iterable[tuple[int, str]]) -> Scale:
    """A user's scale, from its points and their names. Points without a name get their number."""
    named = sorted((points, label or f"{points:+}") for points, label in categories)
    if not 0 < len(named) <= MAX_CATEGORIES:
        raise InputError(f"A scale needs between 1 and {MAX_CATEGORIES} categories.")
    if any(not 0 < abs(points) <= MAX_POINTS for points, _ in named):
        raise InputError(f"A scale's points must lie within ±{MAX_POINTS}, and cannot be 0.")
    if len(dict(named)) < len(named) or len({label for _, label in named}) < len(named):
        raise InputError("Each category of a scale needs its own points and its own name.")
    if named[-1][0] < 0:
        raise InputError("A scale needs some positive points, or no score could ever fire.")
    return Scale(name, dict(named))
