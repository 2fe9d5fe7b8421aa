"""Which attributes of the graphs are one property. The merged values and the conflicts both go by this."""

from collections.abc import Collection
from itertools import combinations

import pandas as pd

from kgalign.data.vocabulary import ending
from kgalign.io.tables.table import words
from kgalign.results.merge.cells import FIELD
from kgalign.results.merge.naming import free_key, short_names
from kgalign.results.merge.sources import Sources

# The matcher also compares fields that are only related, as a street is to an address. Those are seldom equal.
MIN_EQUAL_IN_LINKS = 0.25
MIN_WEIGHT_GAP = 1.0  # Between equal and different values, a learned pair of fields moves the log-odds this far.
MIN_KAPPA = 0.5  # Two attributes correspond if their agreement, corrected for chance by Cohen's kappa, is this high.
MIN_AGREEING = 3  # They must also agree on this many nodes or edges.
MAX_REPEATS = 19  # A value that more attributes of one node have says nothing about which of them correspond.

Field = tuple[str, str]
"""A graph and one of its attributes."""
Pairs = list[tuple[Field, Field]]


def property_keys(values: pd.DataFrame, sources: Sources, known: Pairs, reserved: Collection[str]) -> pd.DataFrame:
    """Return the `property` of each `graph` and `attribute` of the values, which also have an `id` and a `text`.

    The `known` pairs count first, then attributes of one name, and then those whose values agree. A property never
    has two attributes of one graph, and is called as in the first graph that has it.
    """
    fields = values[FIELD].drop_duplicates()
    fields = fields.assign(place=sources.naming_places(fields["graph"]), name=short_names(fields["attribute"]))
    fields = fields.sort_values(["place", "attribute"], ignore_index=True)
    listed: list[Field] = list(zip(fields["graph"], fields["attribute"], strict=True))
    groups = {field: [field] for field in listed}
    for left, right in [*known, *_namesakes(fields), *_agreeing(values)]:
        if left in groups and right in groups:
            joined = groups[left] + groups[right]
            if len({graph for graph, _ in joined}) == len(joined):
                groups |= dict.fromkeys(joined, joined)

    taken = set(reserved)
    keys: dict[Field, str] = {}
    for field, name in zip(listed, fields["name"], strict=True):
        if field not in keys:
            keys |= dict.fromkeys(groups[field], free_key(name, taken))
            taken.add(keys[field])
    return fields[FIELD].assign(property=pd.array([keys[field] for field in listed], "str"))


def known_pairs(values: pd.DataFrame, sources: Sources) -> Pairs:
    """Return the entities' attributes that the user's rules pair, and then those that a `joint` run has paired."""
    pairs = [
        ((left.graph, left.heading), (right.graph, right.heading))
        for rule in sources.rules
        for left, right in rule.compared_columns
    ]
    # A run lists its fields by their captions, which two IRIs may share.
    fields = values[FIELD].drop_duplicates()
    fields = fields.assign(caption=ending(fields["attribute"])).drop_duplicates(["graph", "caption"], keep=False)
    by_caption = {(graph, caption): (graph, attribute) for graph, attribute, caption in fields.to_numpy().tolist()}
    learned = sources.run.manifest.figures.get("learned") or {}
    for pair in sorted(learned.get("fields", []), key=lambda pair: -pair["equal_in_links"]):
        left = by_caption.get((pair["graph"], pair["field"]))
        right = by_caption.get((pair["other_graph"], pair["other_field"]))
        is_telling = pair["if_equal"] - pair["if_different"] >= MIN_WEIGHT_GAP
        if left and right and is_telling and pair["equal_in_links"] >= MIN_EQUAL_IN_LINKS:
            pairs.append((left, right))
    return pairs


def _namesakes(fields: pd.DataFrame) -> Pairs:
    """Pair the attributes that are equal, and then those with one name in any letter case, spacing or namespace."""
    spellings = [words(name).replace(" ", "") or name for name in fields["name"]]
    fields = fields.assign(spelling=pd.array(spellings, "str"))
    both = fields.merge(fields, on="spelling")
    both = both[both["graph_x"] < both["graph_y"]]
    is_equal = both["attribute_x"] == both["attribute_y"]
    return _listed(both[is_equal]) + _listed(both[~is_equal])


def _agreeing(values: pd.DataFrame) -> Pairs:
    """Pair the attributes in which the same nodes or edges have the same values, those that agree most often first."""
    real = values.loc[values["text"] != "", ["id", *FIELD, "text"]]
    real = real.assign(id=pd.factorize(real["id"])[0], text=pd.factorize(real["text"])[0]).drop_duplicates()
    real = real[real.groupby("id")["graph"].transform("nunique") > 1]
    real = real[real.groupby(["id", "graph", "text"])["id"].transform("size") <= MAX_REPEATS]
    tables = [_agreements(left, right) for (_, left), (_, right) in combinations(real.groupby("graph"), 2)]
    if not tables:
        return []
    found = pd.concat(tables)
    return _listed(found[found["kappa"] >= MIN_KAPPA].sort_values("agreeing", ascending=False, kind="stable"))


def _agreements(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs of two graphs' attributes that are `agreeing` on enough ids, with their `kappa`."""
    pair = ["graph_x", "attribute_x", "graph_y", "attribute_y"]
    equal = left.merge(right, on=["id", "text"]).drop_duplicates(["id", *pair])
    agreeing = equal.groupby(pair).size()
    agreeing = agreeing[agreeing >= MIN_AGREEING]
    candidates = agreeing.index.to_frame(index=False)

    def summed_products(x: pd.DataFrame, y: pd.DataFrame, key: str) -> pd.Series:
        x = x.rename(columns={"graph": "graph_x", "attribute": "attribute_x"})
        y = y.rename(columns={"graph": "graph_y", "attribute": "attribute_y"})
        joined = candidates.merge(x).merge(y, on=["graph_y", "attribute_y", key])
        products = joined.assign(product=joined["weight_x"] * joined["weight_y"])
        return products.groupby(pair)["product"].sum().reindex(agreeing.index)

    observed = agreeing / summed_products(_owners(left), _owners(right), "id")
    by_chance = summed_products(_shares(left), _shares(right), "text")
    kappa = (observed - by_chance) / (1 - by_chance)
    return candidates.assign(agreeing=agreeing.array, kappa=kappa.where(by_chance < 1).array)


def _owners(values: pd.DataFrame) -> pd.DataFrame:
    return values[[*FIELD, "id"]].drop_duplicates().assign(weight=1)


def _shares(values: pd.DataFrame) -> pd.DataFrame:
    """Return the share of each `text` among its attribute's values, as `weight`."""
    return values.groupby(FIELD)["text"].value_counts(normalize=True).reset_index(name="weight")


def _listed(pairs: pd.DataFrame) -> Pairs:
    left = zip(pairs["graph_x"], pairs["attribute_x"], strict=True)
    right = zip(pairs["graph_y"], pairs["attribute_y"], strict=True)
    return list(zip(left, right, strict=True))
