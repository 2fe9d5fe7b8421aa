"""Which runs the papers' tables and figures need."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any, get_args

from kgalign.data.settings import JeansPart, Settings, Split

PAIRS = ("fr_en", "ja_en", "zh_en")
OPENEA = "openea/D_Y_15K_V1"
SEEDS = (0, 1, 2)
ENTITY_SHARES = (0.1, 0.3, 0.6)
RELATION_SHARES = (0.0, 0.5, 1.0)
JEANS_PARTS = get_args(JeansPart)

# These are the rows of Table 2.
METHODS: dict[str, dict[str, Any]] = {
    "mono": {"method": "mono"},
    "union": {"method": "union"},
    "jaccard-no-text": {"method": "jaccard", "text": False},
    "asymmetric-no-text": {"method": "asymmetric", "text": False},
    "soft-no-text": {"method": "soft", "text": False},
    "asymmetric": {"method": "asymmetric"},
    "soft": {"method": "soft"},
    "jeans-no-text": {"method": "jeans", "text": False},
    "joint": {},
}


@dataclass(frozen=True)
class Experiment:
    folder: str  # This lies under the data folder.
    settings: Settings
    split: Split = field(default_factory=Split)
    corpus: bool = False  # This adds the French and English text, and their lexicon.
    probes: tuple[str, ...] = ()  # These are measured besides `evaluate`.


def swept(entities: float, relations: float) -> str:
    return "dbp5l-soft-no-text" + (f"-{entities}-{relations}" if (entities, relations) != (0.3, 0) else "")


def seeded(seed: int) -> str:
    return "dbp5l-joint" + (f"-seed-{seed}" if seed else "")


def experiments() -> dict[str, Experiment]:
    probes = {"soft-no-text": ("matching", "silver"), "soft": ("names", "silver")}
    plan = {
        f"dbp5l-{name}": Experiment("dbp5l", Settings(**chosen), probes=probes.get(name, ()))
        for name, chosen in METHODS.items()
    }
    plan["dbp5l-mbert"] = Experiment("dbp5l", Settings(method="soft", fine_tune=True), probes=("names",))
    plan["dbp5l-paper"] = Experiment("dbp5l", Settings(method="soft", preset="paper"))
    plan["dbp5l-asymmetric-all-relations"] = Experiment(
        "dbp5l", Settings(method="asymmetric"), Split(known_relation_links=1)
    )
    for seed in SEEDS:
        plan.setdefault(seeded(seed), Experiment("dbp5l", Settings(seed=seed), Split(seed=seed)))
    for entities, relations in product(ENTITY_SHARES, RELATION_SHARES):
        split = Split(known_links=entities, known_relation_links=relations)
        plan.setdefault(swept(entities, relations), Experiment("dbp5l", Settings(method="soft", text=False), split))
    for method in ("union", "soft", "joint"):
        for pair in PAIRS:
            plan[f"{pair}-{method}"] = Experiment(f"dbp15k/{pair}", Settings(method=method), Split(split_facts=True))
        # Its linked entities have the very same names.
        plan[f"openea-{method}"] = Experiment(OPENEA, Settings(method=method, text=False), Split(split_facts=True))
    plan["openea-jeans"] = Experiment(OPENEA, Settings(method="jeans", text=False), Split(split_facts=True))
    for pair in PAIRS:
        split = Split(split_facts=True, relation_names=True)
        plan[f"{pair}-soft-relation-names"] = Experiment(f"dbp15k/{pair}", Settings(method="soft"), split)
    for part in (None, *JEANS_PARTS):
        settings = Settings(method="jeans", without=(part,) if part else ())
        name = f"jeans-without-{part}" if part else "jeans"
        plan[name] = Experiment("dbp15k/fr_en", settings, corpus=True, probes=("lexicon",))
    return plan
