"""A node for each cluster of entities."""

import numpy as np
import pandas as pd

from kgalign.data.merged import ALIASES, CONFIDENCE, FORMER_IDS, ID, NAME, SOURCES
from kgalign.data.vocabulary import NAMES, TYPE
from kgalign.results.merge.choice import ALL, Choices
from kgalign.results.merge.lists import lists_of
from kgalign.results.merge.sources import Sources
from kgalign.results.merge.values import as_properties, property_maps
from kgalign.text.placeholders import is_placeholder
from kgalign.text.value_types import TEXT

CONFIDENCE_DECIMALS = 2  # With more, every training would change every linked node.


def merge_nodes(
    sources: Sources, entities: pd.DataFrame, labels: pd.DataFrame, former_ids: pd.DataFrame, choices: Choices
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the nodes of a PropertyGraph, and all the values of their sources as `Choices.apply` returns them."""
    values = node_values(sources, entities, choices)
    members = entities.sort_values("rank")
    ids = pd.Index(members["class"].unique()).sort_values()
    moved = former_ids[(former_ids["new_id"] != "") & (former_ids["new_id"] != former_ids["id"])]
    confidences = members.groupby("class")["confidence"].min().reindex(ids).round(CONFIDENCE_DECIMALS)
    maps = property_maps(ids, values)
    for properties, rows, earlier_ids, confidence in zip(
        maps,
        lists_of(ids, members["class"], members["source"]),
        lists_of(ids, moved["new_id"], moved["id"]),
        confidences.tolist(),
        strict=True,
    ):
        properties[SOURCES] = rows
        if earlier_ids:
            properties[FORMER_IDS] = earlier_ids
        if not np.isnan(confidence):
            properties[CONFIDENCE] = confidence
    nodes = pd.DataFrame({"id": ids, "labels": lists_of(ids, labels["id"], labels["label"]), "properties": maps})
    return nodes, values


def node_values(sources: Sources, entities: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """Return the names and values of the crosswalk's entities, each with its `property` and whether it is `chosen`."""
    attributes = sources.attributes
    is_name = attributes["attribute"].isin(NAMES)
    plain = _with_owners(attributes[~is_name & (attributes["attribute"] != TYPE)], entities)
    named = entities[entities["name"] != ""]
    names = pd.DataFrame({"entity": named.index, "attribute": NAME, "value": named["name"].array})
    candidates = [as_properties(plain, sources, "entity", (ID, NAME, ALIASES)), _as_names(names, entities)]
    values = choices.apply(pd.concat(candidates, ignore_index=True))
    return pd.concat([values, _aliases(values, _as_names(attributes[is_name], entities))], ignore_index=True)


def _with_owners(attributes: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return the values with the `id` of their node, and their entity as `member`, `graph`, `source` and `rank`."""
    owners = entities[["class", "graph", "source", "rank"]].take(attributes["entity"]).rename(columns={"class": "id"})
    values = attributes.rename(columns={"entity": "member"})
    return values.reset_index(drop=True).join(owners.reset_index(drop=True))


def _as_names(attributes: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    """Return names as values to choose from. One like a placeholder is only doubtful, as a film may be so called."""
    names = _with_owners(attributes.astype({"attribute": "str", "value": "str"}), entities)
    written = names["value"]
    is_doubtful = np.array([is_placeholder(name, could_be_name=True) for name in written.tolist()], bool)
    return names.assign(property=NAME, type=TEXT, typed=written.astype(object), same=written, is_doubtful=is_doubtful)


def _aliases(values: pd.DataFrame, further_names: pd.DataFrame) -> pd.DataFrame:
    """Return the names that were not chosen and the sources' further ones, as the chosen values of one list."""
    names = values[values["property"] == NAME]
    others = pd.concat([names[~names["chosen"]], further_names.sort_values(["rank", "value"])], ignore_index=True)
    chosen_names = names[names["chosen"]].drop_duplicates("id").set_index("id")["value"]
    others = others[~others["is_doubtful"] & (others["value"] != others["id"].map(chosen_names))]
    return others.assign(property=ALIASES, rule=ALL, is_list=True, chosen=True)
