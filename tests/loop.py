"""A small synthetic project that has been through the whole loop."""

import random
from itertools import product


def _cases():
    draw, rows = random.Random(1), ["temperature,cough,age,diagnosis"]
    for _ in range(120):
        flu = draw.random() < 0.4
        temperature = round(draw.gauss(38.7 if flu else 37.0, 0.6), 1)
        cough = "yes" if draw.random() < (0.85 if flu else 0.2) else "no"
        rows.append(f"{temperature},{cough},{draw.randint(18, 90)},{'flu' if flu else ''}")
    return "\n".join(rows).encode()


def _table(referred):
    rows = [
        f"{fever},{age},{'refer' if (fever, age) in referred else 'wait'}"
        for fever, age in product(("no", "yes"), ("child", "adult", "elderly"))
    ]
    return "\n".join(["fever,age,output", *rows]).encode()


CASES = _cases()
TABLE = _table({("yes", "child"), ("yes", "elderly")})
TABLE_CHANGED = _table({("yes", "child")})
