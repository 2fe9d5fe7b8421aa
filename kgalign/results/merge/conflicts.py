"""Where two source rows of one node say different things, in two graphs or in one."""

from itertools import combinations

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.merged import ALIASES, NAME
from kgalign.data.vocabulary import captions

MIN_FUNCTIONALITY = 0.9  # If this share of a relation's subjects have just one object, another object is a conflict.
# Two graphs may have their own words for categories, such as F and female. Then most of their values differ, and a
# pair of them stands together this often, and in this share of the nodes that have either one.
MIN_SYNONYM_COUNT = 3
MIN_SYNONYM_SHARE = 0.8
COLUMNS = [
    *("id", "name", "kind", "graph", "property", "value", "other_graph", "other_property", "other_value"),
    *("member", "other_member"),
]
# A claim is what one `member` of a node says on a `topic`. Two claims agree if they have the same `text`.
TOPIC = ["id", "topic"]
CLAIM = [*TOPIC, "graph", "member", "rank", "property", "value", "text"]


def conflicts(entities: pd.DataFrame, relations: pd.DataFrame, facts: Rows, values: pd.DataFrame) -> pd.DataFrame:
    """Return the COLUMNS of every conflict, given the two crosswalks and the values of the nodes."""
    is_shared = entities["class"].duplicated(keep=False).to_numpy()
    is_compared = (values["same"] != "") & ~values["is_doubtful"] & ~values["property"].isin([NAME, ALIASES])
    values = values[is_compared & is_shared[values["member"]]]
    of_values = _disagreements(values.assign(topic=values["property"], property=values["attribute"]), synonyms=True)
    of_facts = _disagreements(_fact_claims(entities, relations, facts), synonyms=False)
    found = pd.concat([of_values.assign(kind="value"), _surely_different(of_facts, entities).assign(kind="fact")])
    found["name"] = captions(entities).array.take(found["member"].to_numpy(np.int64))
    for column in ("member", "other_member"):
        found[column] = entities["id"].array.take(found[column].to_numpy(np.int64))
    return found[COLUMNS].astype("str").sort_values(COLUMNS, ignore_index=True)


def _disagreements(claims: pd.DataFrame, synonyms: bool) -> pd.DataFrame:
    """Return pairs of claims that disagree, the second one's columns with `other_` before their names."""
    claims = claims[CLAIM]
    votes = claims.groupby([*TOPIC, "graph", "text"])["member"].transform("size")
    claims = claims.take(np.lexsort((claims["rank"], -votes))).reset_index(drop=True)
    tables = [_inside_graphs(claims)]
    for (_, left), (_, right) in combinations(claims.groupby("graph"), 2):
        compared = _paired(left.drop_duplicates(TOPIC), right.drop_duplicates(TOPIC))
        shared = left[[*TOPIC, "text"]].drop_duplicates().merge(right[[*TOPIC, "text"]].drop_duplicates())
        differs = ~_is_among(compared, shared[TOPIC])
        tables.append(compared[differs & ~_are_synonyms(compared, differs)] if synonyms else compared[differs])
    return pd.concat(tables, ignore_index=True)


def _inside_graphs(claims: pd.DataFrame) -> pd.DataFrame:
    """Pair a graph's commonest claim with each other text, unless its member shares one with the commonest's."""
    place = [*TOPIC, "graph"]
    is_reference = claims["member"] == claims.groupby(place)["member"].transform("first")
    others = claims[~is_reference]
    agrees = _is_among(others, claims.loc[is_reference, [*place, "text"]])
    others = others[~agrees.groupby([others["topic"], others["member"]]).transform("any")]
    others = others.drop_duplicates(["topic", "member"]).drop_duplicates([*place, "text"])
    pairs = _paired(claims.drop_duplicates(place), others)
    return pairs[pairs["graph"] == pairs["other_graph"]]


def _paired(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    return left.merge(right.rename(columns={name: f"other_{name}" for name in CLAIM if name not in TOPIC}), on=TOPIC)


def _is_among(table: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Say which rows of the table equal one of `rows` in all of their columns."""
    joined = table[rows.columns].merge(rows.drop_duplicates(), how="left", indicator=True)
    return (joined["_merge"] == "both").set_axis(table.index)


def _are_synonyms(compared: pd.DataFrame, differs: pd.Series) -> pd.Series:
    def count(*columns: str) -> pd.Series:
        return compared.groupby(["topic", *columns])["id"].transform("size")

    together = count("text", "other_text")
    is_usual = (together >= MIN_SYNONYM_COUNT) & (together >= MIN_SYNONYM_SHARE * count("text"))
    is_usual &= together >= MIN_SYNONYM_SHARE * count("other_text")
    return is_usual & (differs.groupby(compared["topic"]).transform("mean") > 0.5)


def _fact_claims(entities: pd.DataFrame, relations: pd.DataFrame, facts: Rows) -> pd.DataFrame:
    """Return the facts that give a subject's only object, in relations where nearly all of a graph's have one."""
    s, r, o = facts.T
    clusters = entities["first"].to_numpy()
    graphs = pd.factorize(entities["graph"])[0]
    table = pd.DataFrame({"member": s, "topic": relations["first"].to_numpy()[r], "text": clusters[o]})
    table = table.assign(graph=graphs[s], relation=r, object=o).drop_duplicates(["member", "topic", "text"])
    is_only_object = ~table.duplicated(["member", "topic"], keep=False)
    subjects = table.groupby(["graph", "topic"])["member"].transform("nunique")
    subjects_with_one_object = is_only_object.groupby([table["graph"], table["topic"]]).transform("sum")
    is_shared = entities["class"].duplicated(keep=False).to_numpy()[table["member"]]
    table = table[is_shared & is_only_object & (subjects_with_one_object >= MIN_FUNCTIONALITY * subjects)]
    members = entities.take(table["member"])
    return table.assign(
        id=members["class"].array,
        graph=members["graph"].array,
        rank=members["rank"].array,
        property=captions(relations).array.take(table["relation"].to_numpy()),
        value=captions(entities).array.take(table["object"].to_numpy()),
    )


def _surely_different(pairs: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Keep the pairs of facts whose objects one graph has both. Two that are merely not linked may be the same."""
    present = entities[["graph", "first"]]
    first_has_both = _is_among(pairs, present.set_axis(["graph", "other_text"], axis=1))
    second_has_both = _is_among(pairs, present.set_axis(["other_graph", "text"], axis=1))
    return pairs[first_has_both | second_has_both]
