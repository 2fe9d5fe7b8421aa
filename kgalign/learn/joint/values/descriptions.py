"""The values that describe each entity: its own, and those that it reaches by way of entities with no name.

A field is an attribute of one graph, together with the path of relations that leads to it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kgalign.core.arrays import Mask, Reals, Sparse, at, equal_places, matrix, places, sums, unit_rows
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.literals import read_values
from kgalign.core.vocabulary import NAMES, TYPE, captions, ending, is_blank
from kgalign.learn.joint.network import Network
from kgalign.learn.joint.values.likeness import Values

STEPS = 4
# What a step leaves of a value's weight: to a node that only this one leads to, to a shared one, and against a fact.
TO_PART, TO_SHARED, BACKWARDS = 1, 0.7, 0.5
MOST_FORWARDS, MOST_BACKWARDS = 8, 2  # neighbours in one role; more say nothing of the entity
MOST_NODES, MOST_OF_NODE = 16, 12  # at each distance, and values that each of them gives
MOST_VALUES, MOST_OF_FIELD = 64, 6
REACHED_WORTH = 1.5  # the greatest length of the vector of an entity's reached values, where a rare one has 1


class Held(NamedTuple):
    entity: Rows
    field: Rows
    value: Rows
    weight: Reals

    def where(self, kept: Mask | Rows) -> "Held":
        return Held(self.entity[kept], self.field[kept], self.value[kept], self.weight[kept])


class Descriptions:
    """Fields from 0 up to the number of graphs are the entities' own names."""

    def __init__(self, graph: TrainingGraph, network: Network) -> None:
        self.graphs, self.size = network.graphs, network.size
        literals = read_values(_by_field(graph, network)).sort_values(["entity", "field", "text"])
        self.values = Values(literals, network.size)
        self._spellings = literals["value"].groupby([literals["field"].to_numpy(), self.values.rows]).first()
        self._attributes = ending(literals.groupby("field")["attribute"].first().fillna("name"))
        self._relations = captions(graph.relations)
        own = Held(
            literals["entity"].to_numpy(), literals["field"].to_numpy(), self.values.rows, np.ones(len(literals))
        )
        blank, named = is_blank(graph.entities["id"]).to_numpy(), (graph.entities["name"] != "").to_numpy()
        self._own_fields = int(own.field.max(initial=network.count)) + 1
        self._routes = [[field] for field in range(self._own_fields)]  # each field's roles, then the own field there
        found = [own.where(~blank[own.entity]), *self._reached(own, network, blank, named & ~blank)]
        held = self._best(Held(*map(np.concatenate, zip(*found, strict=True))), MOST_VALUES)
        held = held.where(np.argsort(held.entity, kind="stable"))
        # Numbered again without gaps, which leaves the names first.
        fields, numbers = np.unique(np.r_[np.arange(network.count), held.field], return_inverse=True)
        self._is_own, self.field_count = held.field < self._own_fields, len(fields)
        self.held = held._replace(field=numbers[network.count :])
        self.name_fields, self._routes = network.count, [self._routes[field] for field in fields]

    def spelled(self, field: int, values: Rows) -> tuple[str, np.ndarray]:
        """A field's caption, and some of its values as the source writes them."""
        *roles, own = self._routes[field]
        steps = ["^" * (role % 2) + self._relations[role // 2] for role in roles]
        return " / ".join([*steps, self._attributes[own]]), self._spellings[own][values].to_numpy()

    def vectors(self) -> tuple[Sparse, Reals, Reals]:
        """A unit vector of each entity's tokens, whichever field holds them.

        Also what all its values are worth, where a rare one is worth 1, and the share of that which is its name.
        """
        entity, field, value, weight = self.held
        weight = weight * self.values.rarity[value]
        reached = np.sqrt(sums(entity, weight**2 * ~self._is_own, self.size))
        weight = np.where(self._is_own, weight, weight * REACHED_WORTH / np.maximum(reached, REACHED_WORTH)[entity])
        of_names, total = (sums(entity, weight**2 * kept, self.size) for kept in (field < self.name_fields, 1))
        tokens = matrix(entity, value, weight, (self.size, len(self.values.texts))) @ self.values.vectors
        tokens.sort_indices()
        return unit_rows(tokens), total, of_names / np.maximum(total, 1e-9)

    def _best(self, held: Held, most: int) -> Held:
        worth = held.weight * self.values.rarity[held.value]
        held = held.where(kept := places(pd.factorize(held.entity << 32 | held.field)[0], worth) < MOST_OF_FIELD)
        return held.where(places(held.entity, worth[kept]) < most)

    def _reached(self, own: Held, net: Network, blank: Mask, named: Mask) -> list[Held]:
        alike, backwards = at(net.plays, net.owner, net.role), net.role % 2 == 1
        weights = np.where(backwards, BACKWARDS, np.where(net.fan == 1, TO_PART, TO_SHARED)) / np.sqrt(alike) ** 0.5
        edges = np.flatnonzero(alike <= np.where(backwards, MOST_BACKWARDS, MOST_FORWARDS))
        edges = edges[places(net.owner[edges], weights[edges]) < MOST_NODES]
        given, found = self._best(own, MOST_OF_NODE), []
        origin = node = before = np.flatnonzero(~blank)
        path, weight, routes = np.zeros_like(origin), np.ones(len(origin)), np.empty((1, 0), np.int64)
        for _ in range(STEPS):
            walk, edge = equal_places(node, net.owner[edges])
            edge = edges[edge]
            onward = np.flatnonzero((net.other[edge] != before[walk]) & (net.other[edge] != origin[walk]))
            onward = onward[places(origin[walk[onward]], (weight[walk] * weights[edge])[onward]) < MOST_NODES]
            walk, edge = walk[onward], edge[onward]
            origin, before, node, weight = origin[walk], node[walk], net.other[edge], weight[walk] * weights[edge]
            codes, path = np.unique(path[walk] * net.role_count + net.role[edge], return_inverse=True)
            routes = np.c_[routes[codes // net.role_count], codes % net.role_count]
            walk, row = equal_places(node, given.entity)
            # The links between named entities already speak for what those hold.
            kept = ~(named[node[walk]] & named[origin[walk]]) | (given.field[row] < net.count)
            walk, row = walk[kept], row[kept]
            codes, field = np.unique(path[walk] * self._own_fields + given.field[row], return_inverse=True)
            field += len(self._routes)
            found.append(self._best(Held(origin[walk], field, given.value[row], weight[walk]), MOST_VALUES))
            self._routes += np.c_[routes[codes // self._own_fields], codes % self._own_fields].tolist()
            origin, before, node, path, weight = (part[~named[node]] for part in (origin, before, node, path, weight))
        return found


def _by_field(graph: TrainingGraph, network: Network) -> pd.DataFrame:
    """`entity`, `field` and `value` of the names, and of the values with their `attribute`."""
    values = graph.attributes[graph.attributes["attribute"] != TYPE]
    names = pd.DataFrame({"entity": np.arange(network.size), "value": graph.entities["name"]})
    table = pd.concat([names[names["value"] != ""], values], ignore_index=True)
    table["attribute"] = table["attribute"].mask(table["attribute"].isin(NAMES))
    numbers = pd.factorize(table["attribute"], sort=True)[0] + 1
    return table.assign(field=numbers * network.count + network.graphs[table["entity"]])
