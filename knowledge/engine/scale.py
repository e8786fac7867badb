"""The points that a rule may give."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scale:
    name: str
    categories: Mapping[int, str] = field(hash=False)  # the allowed points, with their names


CATEGORIES = Scale("categories", {-16: "S-3", -4: "S-2", -1: "S-1", 1: "S1", 4: "S2", 16: "S3"})
POINTS = Scale("points", {points: f"{points:+}" for points in range(-5, 6) if points})
SCALES = {scale.name: scale for scale in (POINTS, CATEGORIES)}
