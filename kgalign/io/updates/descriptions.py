"""What an update's sources say about one graph, and what that makes of a stored entity or fact."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from kgalign.data.nodes import Origin
from kgalign.data.stored_graph import Entity, Fact, Properties, Value
from kgalign.data.table_shapes import TableShape
from kgalign.data.vocabulary import OTHER_NAME, TYPE
from kgalign.io.parts import normalised_name

MAIN = 0  # A name of this rank is the entity's own. Further names have higher ranks.
NO_ENTITY = Entity()


class Name(NamedTuple):
    rank: int
    text: str
    attribute: str = OTHER_NAME
    """It is stored under this attribute unless it becomes the entity's name."""


@dataclass(slots=True)
class Description:
    """What the sources say about one entity. An empty one leaves a stored entity as it is."""

    names: list[Name] = field(default_factory=list)
    values: set[Value] = field(default_factory=set)
    replaced: frozenset[str] = frozenset()
    """The attributes whose stored values go."""
    removed: frozenset[Value] = frozenset()
    """Further values that go."""
    replaces_name: bool = False
    replaces_all: bool = False
    name_parts: tuple[str, ...] = ()
    """The attributes that the name is joined from, if the sources have only some of them."""
    type_column: str | None = None
    """The replaced attribute whose values are types as well."""

    def applied_to(self, stored: Entity = NO_ENTITY) -> Entity:
        """Return the entity as it is afterwards. Its first name is its own, and its others become values."""
        if self.replaces_all:
            stored = NO_ENTITY
        values = self.values | self._kept(stored)
        names = sorted(self.names)
        if self.name_parts:
            parts = (min((text for own, text in values if own == part), default="") for part in self.name_parts)
            names.insert(0, Name(MAIN, " ".join(parts)))
        elif not self.replaces_name:
            names.insert(0, Name(MAIN, stored.name))
        attributes: dict[str, str] = {}
        for name in names:
            attributes.setdefault(normalised_name(name.text), name.attribute)
        attributes.pop("", None)
        own_name = next(iter(attributes), "")
        attributes.pop(own_name, None)
        values.discard((OTHER_NAME, own_name))
        return Entity(own_name, frozenset(values.union((attribute, text) for text, attribute in attributes.items())))

    def _kept(self, stored: Entity) -> set[Value]:
        type_columns = self.replaced & {self.type_column}
        types = {(TYPE, text) for attribute, text in stored.values if attribute in type_columns}
        return {value for value in stored.values if value[0] not in self.replaced} - types - self.removed


@dataclass(slots=True)
class GivenFact:
    """The properties of each edge that states a fact, and the stored properties that they replace."""

    edges: frozenset[frozenset[Value]] = frozenset()
    replaced: frozenset[str] = frozenset()
    """If this is empty, the edges are added to the stored ones."""
    replaces_all: bool = False

    def applied_to(self, stored: Properties = frozenset()) -> Properties:
        nothing = frozenset[Value]()
        if self.replaces_all or not stored:
            edges = self.edges
        elif self.replaced:
            kept = {frozenset(value for value in edge if value[0] not in self.replaced) for edge in stored}
            edges = frozenset(edge | rest for edge in self.edges or [nothing] for rest in kept)
        else:
            edges = self.edges | stored
        return edges - {nothing}


@dataclass
class GraphInput:
    """All that an update says about one graph."""

    is_whole: bool = False
    """Whether all that the sources lack is to be deleted."""
    entities: defaultdict[str, Description] = field(default_factory=lambda: defaultdict(Description))
    """It includes the ends of the facts."""
    facts: defaultdict[Fact, GivenFact] = field(default_factory=lambda: defaultdict(GivenFact))
    replaced_from: dict[str, frozenset[str]] = field(default_factory=dict)
    """For a subject, the relations whose stored facts go unless they are given again."""
    replaced_to: dict[str, frozenset[str]] = field(default_factory=dict)
    """The same for an object."""
    relation_names: dict[str, str] = field(default_factory=dict)
    stated_types: dict[tuple[str, str], str] = field(default_factory=dict)
    """The types that the sources state, by "entity" or "fact" and the attribute."""
    deleted_ids: set[str] = field(default_factory=set)
    deleted_facts: set[Fact] = field(default_factory=set)
    outdated_ids: set[str] = field(default_factory=set)
    """These go unless they are given again, and so do `outdated_facts`."""
    outdated_facts: set[Fact] = field(default_factory=set)
    shapes: list[TableShape] = field(default_factory=list)
    """The shapes of the sources, with what their new columns mean."""
    origin: Origin | None = None

    def add_fact(self, fact: Fact) -> GivenFact:
        """Note a fact and its ends, and return what is known of it."""
        subject, _, end = fact
        for entity_id in (subject, end):
            if entity_id not in self.entities:
                self.entities[entity_id] = Description()
        return self.facts[fact]

    def replace_facts(self, subject: str, relations: frozenset[str]) -> None:
        earlier = self.replaced_from.get(subject)
        self.replaced_from[subject] = relations if earlier is None else earlier | relations
