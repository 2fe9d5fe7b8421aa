"""The entities that are to be matched, with what their evidence is computed from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from kgalign.data.arrays import Mask
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import Rows, TrainingGraph
from kgalign.data.parameters.matching import MatchingParameters
from kgalign.data.rules.rule import Column
from kgalign.data.settings import Settings
from kgalign.data.vocabulary import NAMES, RELATED_NAME, TYPE, is_blank
from kgalign.match.adjacency import Adjacency
from kgalign.match.census import Census, SavedCensus
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.constraints import Constraints
from kgalign.match.resolver.rule_values import RuleReading, rule_readings
from kgalign.match.terms import Level, entity_levels
from kgalign.text.identifiers import identifier_words
from kgalign.text.literals import normalise_text
from kgalign.text.ngrams import digests

StatedColumn = tuple[int, str | None]
"""The number of a graph, and one of its attributes or None for its names."""


class Newcomers(NamedTuple):
    """The entities for whose sake an excerpt was made."""

    is_new: Mask
    x: Rows
    y: Rows
    """Each of them, as x, with each of its candidates in the other graphs."""


@dataclass(frozen=True)
class Entities:
    """All entities of some graphs, or an excerpt of them. Each graph's rows follow those of the one before."""

    graph: TrainingGraph
    adjacency: Adjacency
    """All facts, including any that a round is not to see."""
    settings: Settings
    device: torch.device
    census: Census = field(default_factory=Census)
    newcomers: Newcomers | None = None
    """An excerpt has these, since no index can be searched within it."""
    representatives: Rows | None = None
    """Where the graph has its duplicates collapsed, the row that stands for each entity."""
    corpus: Corpus | None = None
    """Only a training has this. Its first tokens are these entities."""

    def __len__(self) -> int:
        return len(self.graph.entities)

    @property
    def parameters(self) -> MatchingParameters:
        return self.settings.matching

    @property
    def graphs(self) -> Rows:
        """The number of each entity's graph."""
        return self.adjacency.graphs

    @cached_property
    def resolver(self) -> Resolver:
        """The resolver that heeds all known links, rejections and rules, and links no blank node or duplicate."""
        known = self.graph.entities["canon"].to_numpy()
        return Resolver(
            self.graphs,
            known,
            self.graph.rejected,
            np.flatnonzero(self.is_blank | self.is_absorbed),
            self.parameters.resolver,
            self.constraints,
            links_equal_keys=True,
        )

    @cached_property
    def rule_readings(self) -> list[RuleReading]:
        graph = self.graph
        readings = self.census.figure("rules", lambda: rule_readings(graph.rules, graph.entities, graph.attributes))
        return list(map(RuleReading.model_validate, readings))

    @cached_property
    def constraints(self) -> Constraints | None:
        """The values under the keys and never-differ rules, if there are any such rules."""
        constraints = Constraints.read(self.graph.rules, self.graph.entities, self.graph.attributes, self.rule_readings)
        # A duplicate's id stays in its own row, and may be a key.
        return (
            constraints.moved(self.representatives) if constraints and self.representatives is not None else constraints
        )

    @cached_property
    def stated_correspondences(self) -> list[tuple[StatedColumn, StatedColumn]]:
        """Each two columns that a rule has compared with each other, with that of the lower graph first.

        Those of keys and never-differ rules are among them, unless one is the ids, which are no evidence.
        """

        def numbered(column: Column) -> StatedColumn:
            return self.graph_names.index(column.graph), None if column.role == "name" else column.heading

        pairs = dict.fromkeys(pair for rule in self.graph.rules for pair in rule.compared_columns)
        return [(numbered(first), numbered(second)) for first, second in pairs if "id" not in (first.role, second.role)]

    @cached_property
    def graph_names(self) -> list[str]:
        return sorted(self.graph.entities["graph"].unique())

    @cached_property
    def relation_ids(self) -> list[tuple[str, str]]:
        """The graph and id of each relation, by which a saved model knows it."""
        return list(zip(self.graph.relations["graph"], self.graph.relations["id"], strict=True))

    @cached_property
    def is_blank(self) -> Mask:
        return np.asarray(is_blank(self.graph.entities["id"]))

    @cached_property
    def is_absorbed(self) -> Mask:
        """Whether another row stands for each entity."""
        if self.representatives is None:
            return np.zeros(len(self), bool)
        return np.asarray(self.representatives != np.arange(len(self)))

    @cached_property
    def is_nameless(self) -> Mask:
        return np.asarray(self.graph.entities["name"] == "")

    @cached_property
    def levels(self) -> Rows:
        """Each entity's Level, which says whether it is an instance or which kind of term."""
        return entity_levels(self.graph)

    @cached_property
    def is_term(self) -> Mask:
        return np.isin(self.levels, [Level.CLASS, Level.PROPERTY, Level.CONCEPT])

    @cached_property
    def names(self) -> pd.Series:
        """Every entity's first name, which may be empty, and then all further names. The index is the entity's row.

        A blank node has none. Those of classes and properties are plain words in lower case, whatever their style.
        """
        names = self.graph.entities["name"]
        if self.is_blank.any():
            names = names.mask(self.is_blank, "")
        if self.parameters.names.max_names > 1 and len(further := self.further_names):
            further = further[~self.is_blank[further["entity"]]]
            further = further.iloc[np.lexsort((further["attribute"] == RELATED_NAME, further["entity"]))]
            further = further.groupby("entity").head(self.parameters.names.max_names - 1)
            names = pd.concat([names, further.set_index("entity")["value"]])
        is_styled = np.isin(self.levels[names.index], [Level.CLASS, Level.PROPERTY])
        if is_styled.any():
            names = names.copy()
            names[is_styled] = [identifier_words(name).lower() for name in names[is_styled].tolist()]
        return names

    @cached_property
    def further_names(self) -> pd.DataFrame:
        """The lines of the graph's attributes that hold further names."""
        attributes = self.graph.attributes
        return attributes[attributes["attribute"].isin(NAMES)]

    @cached_property
    def normalised_names(self) -> list[str]:
        return [normalise_text(name) for name in self.names.tolist()]

    def rng(self, purpose: str, round_number: int) -> np.random.Generator:
        """Return random numbers of one round's own, so that a checkpoint need not hold a generator's state."""
        return np.random.default_rng([self.settings.seed, round_number, *purpose.encode()])

    @property
    def has_names(self) -> bool:
        return self.census.figure("has names", lambda: bool((self.names != "").any()))

    @property
    def has_facts(self) -> bool:
        return self.census.figure("has facts", lambda: bool(len(self.graph.facts)))

    @property
    def are_records(self) -> bool:
        """Whether the entities are described by values, or by their names alone, and not by names and facts."""
        return self.has_values or not self.has_facts

    @property
    def has_values(self) -> bool:
        return self.census.figure("has values", lambda: bool(len(entities_with_values(self.graph))))

    @property
    def graph_sizes(self) -> Rows:
        """The number of entities in each whole graph."""
        return self.census.figure("graph sizes", lambda: np.bincount(self.graphs))

    def census_of_whole(self) -> SavedCensus:
        """Return the census, with all that any excerpt may ask about these entities as a whole."""
        whole: dict[str, object] = {
            "has names": self.has_names,
            "has facts": self.has_facts,
            "has values": self.has_values,
        }
        whole |= {"graph sizes": self.graph_sizes, "rules": self.rule_readings}
        saved = self.census.to_saved()
        return saved.model_copy(update={"figures": saved.figures | whole})

    @cached_property
    def digests(self) -> np.ndarray:
        """A hash of each entity's graph and id."""
        return digests((self.graph.entities["graph"] + "\t" + self.graph.entities["id"]).tolist())


def entities_with_values(graph: TrainingGraph) -> Rows:
    """Return the rows, with repeats, that have a value besides names and types. A blank node's name is a value."""
    is_value = ~graph.attributes["attribute"].isin([*NAMES, TYPE])
    named_blanks = np.flatnonzero(is_blank(graph.entities["id"]) & (graph.entities["name"] != ""))
    return np.asarray(np.r_[graph.attributes["entity"][is_value], named_blanks])
