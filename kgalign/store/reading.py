"""A dataset out of Neo4j: what a method may see and, apart from that, the answers."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from kgalign.core.dataset import HeldOut, Rows, TrainingGraph
from kgalign.core.errors import KgalignError
from kgalign.store import catalogue
from kgalign.store.catalogue import Header
from kgalign.store.database import Database

NODES = {"key": "int64", "graph": "str", "id": "str", "name": "str", "canon": "int64"}
ATTRIBUTES = {"entity": "int64", "attribute": "str", "value": "str"}
OVERLAPS = dict.fromkeys(["left", "right", "shared"], "int64") | dict.fromkeys(
    ["jaccard", "implies", "equivalence"], "float64"
)


def training_graph(database: Database, header: Header) -> TrainingGraph:
    def table(statement: str, types: dict[str, str]) -> pd.DataFrame:
        records = database.read(f"read/{statement}", dataset=header.name)
        found = pd.DataFrame([tuple(record) for record in records], columns=list(types)).astype(types)
        return found.sort_values(list(types)[:2], ignore_index=True)

    with _unchanged(database, header):
        entities, relations = table("entities", NODES), table("relations", NODES)
        facts = _facts(database, header, "read/facts")
        attributes, overlaps = table("attributes", ATTRIBUTES), table("overlaps", OVERLAPS)
    if (len(entities), len(relations), len(facts)) != (header.entities, header.relations, header.facts):
        raise KgalignError(f"nodes or facts of {header.name!r} were changed by hand; drop it and ingest it again")
    if header.benchmark:
        relations["name"] = ""
    return TrainingGraph(header.source, entities, relations, facts, attributes, overlaps)


def held_out(database: Database, header: Header) -> HeldOut:
    with _unchanged(database, header):
        return HeldOut(
            _facts(database, header, "read/held_out_facts", fold="validation"),
            _facts(database, header, "read/held_out_facts", fold="test"),
            _rows(database, "read/held_out_links", dataset=header.name),
            _rows(database, "read/held_out_relation_links", dataset=header.name),
        )


@contextmanager
def _unchanged(database: Database, header: Header) -> Iterator[None]:
    """Readers take no lock, so that they work on a read-only database. They check afterwards instead."""
    yield
    if catalogue.find(database, header.name) != header:
        raise KgalignError(f"the dataset {header.name!r} was replaced or dropped while it was read; try again")


def _rows(database: Database, statement: str, **parameters: object) -> Rows:
    (lists,) = database.read(statement, **parameters)
    return np.array(list(lists), np.int64).T


def _facts(database: Database, header: Header, statement: str, **parameters: object) -> Rows:
    ranges = header.key_ranges()
    return np.concatenate([_rows(database, statement, dataset=header.name, **keys, **parameters) for keys in ranges])
