"""One graph with names and facts, read from any source and written as a plain folder."""

from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder
from kgalign.io.sources.graphs import Sources, read_sources


class Graph(NamedTuple):
    entities: list[str]
    """Each entity's name."""
    relations: list[str]
    """Each relation's name."""
    facts: Rows
    """The numbers of each fact's subject, relation and object, shape (facts, 3)."""

    @classmethod
    def read(cls, path: Path, name: str | None) -> Self:
        """Read a file, or the graph with this name in a folder. Only the facts between two named entities are kept.

        Relations with the same name become one, since nothing could tell them apart.
        """
        parts = read_folder(path, "utf-8") if name else read_sources({"graph": Sources([path])}, {}, "utf-8")
        dataset = assemble(parts)
        entities = dataset.entities
        is_wanted = ((entities["graph"] == (name or "graph")) & (entities["name"] != "")).to_numpy()
        facts = np.concatenate([dataset.facts, dataset.held_out.validation_facts, dataset.held_out.test_facts])
        facts = facts[is_wanted[facts[:, 0]] & is_wanted[facts[:, 2]] & (facts[:, 0] != facts[:, 2])]
        if not len(facts):
            raise KgalignError(f"{path} has no facts between named entities of a graph called {name or 'graph'}")
        relations = dataset.relations
        numbers, relation_names = relations["name"].mask(relations["name"] == "", relations["id"]).factorize()
        facts[:, 1] = numbers[facts[:, 1]]
        return cls(entities["name"].tolist(), relation_names.tolist(), facts).with_facts(facts)

    def with_facts(self, facts: Rows) -> Self:
        """Return the graph of only these facts, without the entities and relations that they do not use."""
        entities, ends = np.unique(facts[:, [0, 2]], return_inverse=True)
        relations, relation_numbers = np.unique(facts[:, 1], return_inverse=True)
        return self._replace(
            entities=[self.entities[entity] for entity in entities],
            relations=[self.relations[relation] for relation in relations],
            facts=np.unique(np.column_stack([ends[:, 0], relation_numbers, ends[:, 1]]), axis=0),
        )

    def connected_part(self, size: int, rng: Random) -> Self:
        """Return a part with this many entities at most, which grows from one fact along random facts."""
        neighbours: list[list[int]] = [[] for _ in self.entities]
        for subject, _, object_ in self.facts.tolist():
            neighbours[subject].append(object_)
            neighbours[object_].append(subject)
        chosen: set[int] = set()
        frontier = [int(rng.choice(self.facts[:, 0].tolist()))]
        while frontier and len(chosen) < size:
            entity = frontier.pop(rng.randrange(len(frontier)))
            if entity not in chosen:
                chosen.add(entity)
                frontier += neighbours[entity]
        return self.with_facts(self.facts[np.isin(self.facts[:, [0, 2]], list(chosen)).all(1)])

    def write(self, folder: Path, entity_ids: list[str], relation_ids: list[str]) -> None:
        """Write one graph of a plain folder. Rows are in the order of their ids, which hides the order here."""
        subjects, relations, objects = self.facts.T
        facts = {
            "subject": np.take(entity_ids, subjects),
            "relation": np.take(relation_ids, relations),
            "object": np.take(entity_ids, objects),
        }
        folder.mkdir(parents=True)
        write_sorted(folder / "facts.tsv", pd.DataFrame(facts))
        write_sorted(folder / "entities.tsv", pd.DataFrame({"id": entity_ids, "name": self.entities}))
        write_sorted(folder / "relations.tsv", pd.DataFrame({"id": relation_ids, "name": self.relations}))


def write_sorted(path: Path, table: pd.DataFrame) -> None:
    table.sort_values(list(table.columns)).to_csv(path, sep="\t", index=False)
