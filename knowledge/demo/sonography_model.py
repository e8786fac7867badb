"""An invented world of ultrasound: its sites, what is asked about each, and its diseases.

The words are plausible and the numbers are made up. None of it is medical knowledge.
"""

from dataclasses import dataclass

# Each aspect's values, the normal one first.
SOLID = {
    "echogenicity": ("normal", "increased", "decreased"),
    "texture": ("homogeneous", "coarse", "patchy"),
    "contour": ("smooth", "blunt", "nodular"),
    "focal lesion": ("none", "anechoic", "hypoechoic", "hyperechoic"),
    "perfusion": ("normal", "increased", "reduced"),
    "sound transmission": ("normal", "attenuated", "enhanced"),
    "demarcation": ("sharp", "blurred"),
    "calcification": ("no", "yes"),
    "acoustic shadow": ("no", "yes"),
    "mass effect": ("no", "yes"),
    "surrounding fluid": ("no", "yes"),
    "tenderness": ("no", "yes"),
}
HOLLOW = {
    "wall": ("normal", "thickened", "layered", "calcified"),
    "content": ("clear", "sludge", "echogenic"),
    "course": ("regular", "irregular"),
    "acoustic shadow": ("no", "yes"),
    "surrounding fluid": ("no", "yes"),
    "tenderness": ("no", "yes"),
}
SIZE = "size"  # every site also has this number


@dataclass(frozen=True)
class Site:
    region: str  # its partition class
    aspects: dict[str, tuple[str, ...]]
    size: int  # the usual one, in mm


SITES = {
    "right liver lobe": Site("liver", SOLID, 130),
    "left liver lobe": Site("liver", SOLID, 70),
    "portal vein": Site("liver", HOLLOW, 11),
    "gallbladder": Site("bile ducts", HOLLOW, 75),
    "common bile duct": Site("bile ducts", HOLLOW, 5),
    "pancreatic head": Site("pancreas", SOLID, 25),
    "pancreatic body": Site("pancreas", SOLID, 17),
    "pancreatic tail": Site("pancreas", SOLID, 21),
    "spleen": Site("spleen", SOLID, 100),
    "right kidney": Site("kidneys", SOLID, 108),
    "left kidney": Site("kidneys", SOLID, 112),
    "right renal pelvis": Site("kidneys", HOLLOW, 7),
    "left renal pelvis": Site("kidneys", HOLLOW, 7),
    "urinary bladder": Site("pelvis", HOLLOW, 80),
    "prostate": Site("pelvis", SOLID, 35),
    "sigmoid colon": Site("pelvis", HOLLOW, 28),
    "aorta": Site("vessels", HOLLOW, 19),
    "vena cava": Site("vessels", HOLLOW, 17),
    "right thyroid lobe": Site("thyroid", SOLID, 45),
    "left thyroid lobe": Site("thyroid", SOLID, 44),
}
# Hidden traits of a patient. They tie diseases of different regions together, which gives the
# accidental rules that partition classes are there to drop.
TRAITS = ("age", "metabolic", "alcohol", "autoimmune")


@dataclass(frozen=True)
class Disease:
    share: float  # of the patients, roughly
    trait: str
    # A word that picks sites, an aspect, and its value there or the factor on the size.
    signs: tuple[tuple[str, str, str | float], ...]


def _disease(share: float, trait: str, signs: dict[str, dict[str, str | float]]) -> Disease:
    flat = ((word, *sign) for word, each in signs.items() for sign in each.items())
    return Disease(share, trait, tuple(flat))


LESION, SHADOW, SOUND = "focal lesion", "acoustic shadow", "sound transmission"
FLUID = "surrounding fluid"
DISEASES = {
    "fatty liver": _disease(
        0.42, "metabolic", {"liver": {"echogenicity": "increased", SOUND: "attenuated", SIZE: 1.15}}
    ),
    "liver cirrhosis": _disease(
        0.16, "alcohol", {"liver": {"contour": "nodular", "texture": "coarse", FLUID: "yes"}}
    ),
    "liver metastases": _disease(
        0.08, "age", {"liver": {LESION: "hypoechoic", "mass effect": "yes", "texture": "patchy"}}
    ),
    "portal hypertension": _disease(
        0.13, "alcohol", {"portal": {SIZE: 1.4, "course": "irregular"}, "spleen": {SIZE: 1.3}}
    ),
    "gallstones": _disease(
        0.3, "metabolic", {"gallbladder": {"content": "echogenic", SHADOW: "yes"}}
    ),
    "cholecystitis": _disease(
        0.1, "metabolic", {"gallbladder": {"wall": "layered", "tenderness": "yes", FLUID: "yes"}}
    ),
    "cholestasis": _disease(
        0.1, "age", {"bile duct": {SIZE: 1.9, "content": "sludge"}, "gallbladder": {SIZE: 1.3}}
    ),
    "chronic pancreatitis": _disease(
        0.14, "alcohol", {"pancreatic": {"calcification": "yes", "texture": "patchy"}}
    ),
    "pancreatic lipomatosis": _disease(
        0.3, "metabolic", {"pancreatic": {"echogenicity": "increased"}}
    ),
    "splenomegaly": _disease(0.17, "alcohol", {"spleen": {SIZE: 1.4, "contour": "blunt"}}),
    "renal cyst": _disease(0.3, "age", {"kidney": {LESION: "anechoic", SOUND: "enhanced"}}),
    "chronic kidney disease": _disease(
        0.2,
        "metabolic",
        {"kidney": {SIZE: 0.8, "echogenicity": "increased", "perfusion": "reduced"}},
    ),
    "urinary obstruction": _disease(0.1, "age", {"renal pelvis": {SIZE: 2.0, "tenderness": "yes"}}),
    "prostatic hyperplasia": _disease(
        0.4,
        "age",
        {"prostate": {SIZE: 1.4, "contour": "nodular"}, "urinary": {"wall": "thickened"}},
    ),
    "diverticulitis": _disease(
        0.09, "age", {"sigmoid": {"wall": "thickened", "tenderness": "yes", FLUID: "yes"}}
    ),
    "aortic sclerosis": _disease(
        0.42, "age", {"aorta": {"wall": "calcified", "course": "irregular", SHADOW: "yes"}}
    ),
    "venous congestion": _disease(
        0.14, "age", {"vena cava": {SIZE: 1.5, FLUID: "yes"}, "liver": {"contour": "blunt"}}
    ),
    "nodular goitre": _disease(
        0.26, "age", {"thyroid": {SIZE: 1.3, "contour": "nodular", LESION: "hyperechoic"}}
    ),
    "thyroiditis": _disease(
        0.12, "autoimmune", {"thyroid": {"echogenicity": "decreased", "perfusion": "increased"}}
    ),
}


def sites_of(word: str) -> list[str]:
    return [name for name in SITES if word in name]


def regions_of(disease: Disease) -> frozenset[str]:
    return frozenset(SITES[name].region for word, _, _ in disease.signs for name in sites_of(word))
