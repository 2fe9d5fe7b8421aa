"""Where two graphs say different things of one entity."""

from itertools import combinations

import numpy as np
import pandas as pd

from kgalign.data.vocabulary import NAMES, TYPE, captions, ending
from kgalign.text.literals import read_values

SINGLE = 0.9  # the share of a relation's subjects that have one object, from which a second is a conflict
AGREEING, LEAST_AGREEING = 0.5, 3  # share and number of entities with one value in two attributes that correspond
COMMON = 20  # attributes of one entity with one value, from which that value ties none of them
COLUMNS = ["id", "name", "kind", "graph", "property", "value", "other_graph", "other_property", "other_value"]


def conflicts(
    entities: pd.DataFrame, relations: pd.DataFrame, facts: pd.DataFrame, values: pd.DataFrame
) -> pd.DataFrame:
    """The first two are crosswalks. `facts` and `values` are by class, with the `graph` that states each."""
    values = values[~values["attribute"].isin([*NAMES, TYPE])].reset_index(drop=True)
    read, _ = read_values(values.assign(entity=values["id"], field=values.groupby(["graph", "attribute"]).ngroup()))
    read = read[["id", "graph", "attribute", "value"]].assign(text=read["text"].str.replace(" ", ""))
    tables = [pd.DataFrame(columns=COLUMNS)]
    for a, b in combinations(sorted(entities["graph"].unique()), 2):
        names = _captions(entities, a)
        for found in (_of_values(read, a, b), _of_facts(entities, relations, facts, a, b)):
            tables.append(found.assign(name=found["id"].map(names), graph=a, other_graph=b)[COLUMNS])
    return pd.concat(tables).astype("str").sort_values(COLUMNS, ignore_index=True)


def _captions(crosswalk: pd.DataFrame, graph: str) -> pd.Series:
    """By class."""
    own = crosswalk[crosswalk["graph"] == graph].drop_duplicates("class")
    return captions(own).set_axis(own["class"])


def _of_values(values: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
    """Two attributes correspond if they have one name, or mostly one value. They conflict where they share none."""
    left, right = (values[values["graph"] == graph].drop(columns="graph") for graph in (a, b))
    left = left.rename(columns={"attribute": "property"})
    right = right.rename(columns={"attribute": "other_property", "value": "other_value"})
    pair = ["property", "other_property"]
    telling = (own[own.groupby(["id", "text"])["id"].transform("size") < COMMON] for own in (left, right))
    seen = pd.merge(*telling, on=["id", "text"]).drop_duplicates(["id", *pair]).value_counts(pair).reset_index()
    words = [
        own[[column]].drop_duplicates().assign(word=lambda table: ending(table.iloc[:, 0]).str.lower())
        for own, column in zip((left, right), pair, strict=True)
    ]
    namesakes = pd.merge(*words)[pair].assign(named=True)
    # Each attribute is tried with the one that agrees most often.
    seen = seen[seen["count"] >= LEAST_AGREEING].drop_duplicates("property").drop_duplicates("other_property")
    tried = pd.concat([namesakes, seen[pair].assign(named=False)]).drop_duplicates(pair)
    both = left.merge(tried).merge(right, on=["id", "other_property"])
    agree = (both["text_x"] == both["text_y"]).groupby([both[name] for name in ("id", *pair)]).transform("any")
    both = both.assign(agree=agree).drop_duplicates(["id", *pair])
    corresponding = both["named"] | (both.groupby(pair)["agree"].transform("mean") >= AGREEING)
    return both[corresponding & ~both["agree"]].assign(kind="value")


def _of_facts(entities: pd.DataFrame, relations: pd.DataFrame, facts: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
    """Two objects that are merely not linked may be the same. They surely differ if one graph has them both."""
    sides = []
    for graph in (a, b):
        own = facts[facts["graph"] == graph].drop_duplicates()
        alone = ~own.duplicated(["subject", "relation"], keep=False)
        subjects = own.groupby("relation")["subject"].transform("nunique")
        sides.append(own[alone & (alone.groupby(own["relation"]).transform("sum") >= SINGLE * subjects)])
    both = pd.merge(*sides, on=["subject", "relation"])
    left, right = _captions(entities, a), _captions(entities, b)
    held = np.maximum(right.index.get_indexer(both["object_x"]), left.index.get_indexer(both["object_y"])) >= 0
    both = both[held & (both["object_x"] != both["object_y"])]
    return both.assign(
        id=both["subject"],
        kind="fact",
        property=both["relation"].map(_captions(relations, a)),
        value=both["object_x"].map(left),
        other_property=both["relation"].map(_captions(relations, b)),
        other_value=both["object_y"].map(right),
    )
