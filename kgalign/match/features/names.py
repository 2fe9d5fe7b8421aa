"""How the several comparisons of two names add up."""

import numpy as np

from kgalign.match.entities import Entities
from kgalign.match.features.base import EntityEvidence
from kgalign.match.matches import Context
from kgalign.match.pairs import Pairs
from kgalign.match.scorer import Features


class Names(EntityEvidence):
    """One strong comparison of two names is enough, and they count less where values describe both entities too."""

    label = "names"
    initial_weights = {
        "best margin": 5,
        "spelling for meaning": 3.6,
        "margin beside values": -8.2,
        "sounds beside values": -2.5,
        "numbers beside values": 0.6,
    }

    @classmethod
    def applies_to(cls, entities: Entities) -> bool:
        return entities.has_names

    def compute(self, pairs: Pairs, context: Context) -> Features:
        return {}

    def combine(self, pairs: Pairs, features: Features) -> Features:
        spelling = features["spelling margin"]
        meaning = features.get("meaning margin", spelling)
        combined = {"best margin": np.maximum.reduce([meaning, spelling, features.get("translation margin", spelling)])}
        if "meaning margin" not in features:
            combined["spelling for meaning"] = spelling
        if "beyond names" in features:
            combined["margin beside values"] = features["beyond names"] * (meaning + spelling) / 2
            combined["sounds beside values"] = features["beyond names"] * features["sounds"]
            combined["numbers beside values"] = features["beyond names"] * features["numbers differ"]
        return combined
