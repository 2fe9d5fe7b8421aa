"""Where two graphs say different things about one entity of the merged graph."""

from itertools import combinations

import pandas as pd

from kgalign.data.vocabulary import NAMES, TYPE, captions, ending
from kgalign.text.literals import read_values

MIN_FUNCTIONALITY = 0.9  # If this share of a relation's subjects have just one object, another object is a conflict.
MIN_AGREEMENT = 0.5  # Two attributes correspond if this share of the entities that have both agree in them.
MIN_AGREEING_ENTITIES = 3  # Those must also be this many.
MAX_REPEATS = 19  # A value that more attributes of one entity have says nothing about which of them correspond.
COLUMNS = ["id", "name", "kind", "graph", "property", "value", "other_graph", "other_property", "other_value"]
PROPERTIES = ["property", "other_property"]


def conflicts(
    entities: pd.DataFrame, relations: pd.DataFrame, facts: pd.DataFrame, values: pd.DataFrame
) -> pd.DataFrame:
    """Return the COLUMNS of every conflict between two graphs.

    `entities` and `relations` are crosswalks. `facts` and `values` are by merged id, with the `graph` that states each.
    """
    values = _comparable_values(values)
    tables = [pd.DataFrame(columns=COLUMNS)]
    for graph, other_graph in combinations(sorted(entities["graph"].unique()), 2):
        names = _captions_by_cluster(entities, graph)
        of_values = _value_conflicts(values, graph, other_graph)
        of_facts = _fact_conflicts(entities, relations, facts, graph, other_graph)
        for table in (of_values, of_facts):
            tables.append(table.assign(name=table["id"].map(names), graph=graph, other_graph=other_graph)[COLUMNS])
    return pd.concat(tables).astype("str").sort_values(COLUMNS, ignore_index=True)


def _comparable_values(values: pd.DataFrame) -> pd.DataFrame:
    """Return the values that are neither names nor types, each with its normalised `text`."""
    values = values[~values["attribute"].isin([*NAMES, TYPE])].reset_index(drop=True)
    fields = values.groupby(["graph", "attribute"]).ngroup()
    parsed, _ = read_values(values.assign(entity=values["id"], field=fields))
    return parsed[["id", "graph", "attribute", "value"]].assign(text=parsed["text"].str.replace(" ", ""))


def _captions_by_cluster(crosswalk: pd.DataFrame, graph: str) -> pd.Series:
    """Return what one graph calls each cluster in which it has a member, indexed by merged id."""
    members = crosswalk[crosswalk["graph"] == graph].drop_duplicates("class")
    return captions(members).set_axis(members["class"])


def _value_conflicts(values: pd.DataFrame, graph: str, other_graph: str) -> pd.DataFrame:
    """Return where an entity has no value in common in two attributes that have one name, or that mostly agree."""
    left = values[values["graph"] == graph].drop(columns="graph").rename(columns={"attribute": "property"})
    right = values[values["graph"] == other_graph].drop(columns="graph")
    right = right.rename(columns={"attribute": "other_property", "value": "other_value"})
    namesakes = _namesakes(left, right).assign(is_namesake=True)
    agreeing = _most_agreeing(left, right).assign(is_namesake=False)
    attribute_pairs = pd.concat([namesakes, agreeing]).drop_duplicates(PROPERTIES)

    compared = left.merge(attribute_pairs).merge(right, on=["id", "other_property"])
    compared["agrees"] = compared["text_x"] == compared["text_y"]
    compared["agrees"] = compared.groupby(["id", *PROPERTIES])["agrees"].transform("any")
    compared = compared.drop_duplicates(["id", *PROPERTIES])
    agreement = compared.groupby(PROPERTIES)["agrees"].transform("mean")
    corresponds = compared["is_namesake"] | (agreement >= MIN_AGREEMENT)
    return compared[corresponds & ~compared["agrees"]].assign(kind="value")


def _namesakes(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs of attributes that have the same name, whatever its letter case or namespace."""

    def with_short_names(values: pd.DataFrame, column: str) -> pd.DataFrame:
        attributes = values[[column]].drop_duplicates()
        return attributes.assign(short_name=ending(attributes[column]).str.lower())

    return with_short_names(left, "property").merge(with_short_names(right, "other_property"))[PROPERTIES]


def _most_agreeing(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Pair each attribute with the one in which most entities have the same value."""

    def without_repeated(values: pd.DataFrame) -> pd.DataFrame:
        return values[values.groupby(["id", "text"])["id"].transform("size") <= MAX_REPEATS]

    agreements = without_repeated(left).merge(without_repeated(right), on=["id", "text"])
    counts = agreements.drop_duplicates(["id", *PROPERTIES]).value_counts(PROPERTIES).reset_index()
    frequent = counts[counts["count"] >= MIN_AGREEING_ENTITIES]
    return frequent.drop_duplicates("property").drop_duplicates("other_property")[PROPERTIES]


def _fact_conflicts(
    entities: pd.DataFrame, relations: pd.DataFrame, facts: pd.DataFrame, graph: str, other_graph: str
) -> pd.DataFrame:
    """Return where the two graphs give a subject different objects for a relation that is all but functional."""
    both = _functional_facts(facts, graph).merge(_functional_facts(facts, other_graph), on=["subject", "relation"])
    left = _captions_by_cluster(entities, graph)
    right = _captions_by_cluster(entities, other_graph)
    # Two objects that are merely not linked may be the same. They surely differ if one graph has them both.
    right_has_both = right.index.get_indexer(both["object_x"]) >= 0
    left_has_both = left.index.get_indexer(both["object_y"]) >= 0
    both = both[(left_has_both | right_has_both) & (both["object_x"] != both["object_y"])]
    return both.assign(
        id=both["subject"],
        kind="fact",
        property=both["relation"].map(_captions_by_cluster(relations, graph)),
        value=both["object_x"].map(left),
        other_property=both["relation"].map(_captions_by_cluster(relations, other_graph)),
        other_value=both["object_y"].map(right),
    )


def _functional_facts(facts: pd.DataFrame, graph: str) -> pd.DataFrame:
    """Return a graph's facts that give a subject's only object, in relations where nearly all subjects have one."""
    facts = facts[facts["graph"] == graph].drop_duplicates()
    is_only_object = ~facts.duplicated(["subject", "relation"], keep=False)
    subjects = facts.groupby("relation")["subject"].transform("nunique")
    subjects_with_one_object = is_only_object.groupby(facts["relation"]).transform("sum")
    return facts[is_only_object & (subjects_with_one_object >= MIN_FUNCTIONALITY * subjects)]
