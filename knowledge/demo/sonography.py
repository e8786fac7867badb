"""A seeded, synthetic case base, shaped like that of Atzmueller, Baumeister and Puppe."""

import csv
import io
from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.demo.sonography_model import DISEASES, SITES, SIZE, TRAITS, regions_of, sites_of
from knowledge.engine.casebase import Mask
from knowledge.engine.intervals import Cutoff, between
from knowledge.engine.ontology import YES_NO, Diagnosis, Ontology, Question

NAME = "Sonography (synthetic cases)"
DESCRIPTION = (
    "1,340 synthetic ultrasound examinations, made by a seeded program: no patient is real, and "
    "nothing here is medical knowledge. With about four diagnoses per case and many unanswered "
    "questions, it shows what normal values and partition classes do for learning."
)
CASES = 1340
TRAIT_WEIGHT = 0.7
SHOWN = 0.7  # the chance that a disease shows one of its signs
STRAY = 0.04  # the chance of an abnormal answer without a cause


def ontology() -> Ontology:
    questions = [Question("age", "number", unit="years", step=1)]
    questions.append(Question("sex", "choice", ("female", "male")))
    for name, site in SITES.items():
        classes = frozenset([site.region])
        bounds = Cutoff(round(site.size * 0.85)), Cutoff(round(site.size * 1.2), strict=True)
        small, usual, large = between(bounds)
        questions.append(
            Question(
                f"{name}: {SIZE}",
                "number",
                unit="mm",
                step=1,
                cutoffs=bounds,
                normal_ranges=(usual,),
                abnormal_ranges=(small, large),
                partitions=classes,
            )
        )
        questions += [
            Question(
                f"{name}: {aspect}",
                "yes/no" if values == YES_NO else "choice",
                values,
                normal=frozenset(values[:1]),
                abnormal=frozenset(values[1:]),
                partitions=classes,
            )
            for aspect, values in site.aspects.items()
        ]
    return Ontology(
        {question.name: question for question in questions},
        {name: Diagnosis(name, partitions=regions_of(each)) for name, each in DISEASES.items()},
        tuple(dict.fromkeys(site.region for site in SITES.values())),
    )


def table(seed: int = 0) -> str:
    """As CSV, with the diagnoses in the last column."""
    random = np.random.default_rng(seed)
    traits = {trait: random.normal(size=CASES) for trait in TRAITS}
    male = random.random(CASES) < 0.5
    ill = {
        name: TRAIT_WEIGHT * traits[disease.trait]
        + random.normal(0, np.sqrt(1 - TRAIT_WEIGHT**2), CASES)
        < NormalDist().inv_cdf(disease.share)
        for name, disease in DISEASES.items()
    }
    ill["prostatic hyperplasia"] &= male
    columns: dict[str, Any] = {
        "age": np.clip(58 - 15 * traits["age"], 18, 97).astype(int),
        "sex": np.where(male, "male", "female"),
        **dict(_answers(random, ill, male)),
        "diagnoses": ["|".join(name for name in ill if ill[name][at]) for at in range(CASES)],
    }
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def _answers(
    random: np.random.Generator, ill: Mapping[str, Mask], male: Mask
) -> Iterator[tuple[str, NDArray[Any]]]:
    """A healthy region is often not examined, and a normal answer often not written down."""
    examined: dict[str, Mask] = {}
    for name, site in SITES.items():
        if site.region not in examined:
            here = [ill[d] for d, disease in DISEASES.items() if site.region in regions_of(disease)]
            examined[site.region] = random.random(CASES) < np.where(
                np.any(here, axis=0), 0.97, 0.65
            )
        visible = examined[site.region] & (male | (name != "prostate"))
        sizes = site.size * random.normal(1, 0.08, CASES)
        for has, factor in _signs(random, ill, name, SIZE):
            sizes[has] *= float(factor)
        measured = visible & (random.random(CASES) < 0.85)
        yield f"{name}: {SIZE}", np.where(measured, sizes.round().astype(int).astype(str), "")
        for aspect, (normal, *abnormal) in site.aspects.items():
            strays = random.choice(abnormal, CASES)
            answers = np.where(random.random(CASES) < STRAY, strays, normal).astype(object)
            for has, value in _signs(random, ill, name, aspect):
                answers[has] = value
            written = visible & (random.random(CASES) < np.where(answers == normal, 0.55, 0.97))
            yield f"{name}: {aspect}", np.where(written, answers, "")


def _signs(
    random: np.random.Generator, ill: Mapping[str, Mask], site: str, aspect: str
) -> Iterator[tuple[Mask, str | float]]:
    for name, disease in DISEASES.items():
        for word, its_aspect, value in disease.signs:
            if its_aspect == aspect and site in sites_of(word):
                yield ill[name] & (random.random(CASES) < SHOWN), value
