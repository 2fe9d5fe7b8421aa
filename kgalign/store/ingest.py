"""A Dataset into Neo4j."""

import uuid
from typing import Any

import numpy as np
import pandas as pd

from kgalign.core.classes import classes
from kgalign.core.dataset import Dataset, Rows
from kgalign.core.errors import KgalignError
from kgalign.core.progress import log
from kgalign.core.vocabulary import captions
from kgalign.store import catalogue, decisions, following
from kgalign.store.database import Database, batches


def store_dataset(database: Database, name: str, dataset: Dataset, replace: bool) -> bool:
    """Whether anything changed."""
    fingerprint = dataset.fingerprint()
    with database.exclusively(name):
        catalogue.sweep(database, name)
        if earlier := catalogue.find(database, name):
            if earlier.fingerprint == fingerprint:
                return False
            if not replace:
                raise KgalignError(f"the dataset {name!r} holds other data; use --replace, or another --name")
            catalogue.refuse_foreign_edges(database, name)
        header = catalogue.Header(
            name=name,
            uid=earlier.uid if earlier else uuid.uuid4().hex,
            fingerprint=fingerprint,
            benchmark=dataset.benchmark,
            graphs=list(dataset.order or dataset.entities["graph"].unique()),
            entities=len(dataset.entities),
            relations=len(dataset.relations),
            facts=len(dataset.facts),
            nodes=catalogue.ORIGINS.dump_json(dataset.origins).decode(),
        )
        moves = following.trace(database, earlier, dataset)
        staging = catalogue.incoming(name) if earlier else name
        database.write("ingest/dataset", dataset=staging, header=header.model_dump())
        _write(database, staging, dataset, header.labels)
        if earlier:
            # The user may have added one while the new data was written.
            catalogue.refuse_foreign_edges(database, name)
        with database.transaction() as transaction:
            catalogue.publish(transaction, staging, header)
            following.move(transaction, name, moves)
            decided = decisions.mirror(transaction, name, _keyed(dataset.entities, dataset.links))
        decisions.warn_of_suspended(decided)
        catalogue.sweep(database, name)
    return True


def _keyed(table: pd.DataFrame, links: Rows) -> pd.DataFrame:
    return table.assign(key=np.arange(len(table)), canon=classes(len(table), links))


def _write(database: Database, staging: str, dataset: Dataset, labels: dict[str, str]) -> None:
    def write(statement: str, columns: dict[str, Any], **constants: Any) -> list[Any]:
        parts = batches(columns, statement.replace("_", " ").capitalize())
        return [database.write(f"ingest/{statement}", dataset=staging, **part, **constants) for part in parts]

    def nodes(statement: str, table: pd.DataFrame, links: Rows, held_out: Rows) -> Any:
        """Write the nodes and their links, and return their element ids."""
        written = write(statement, dict(_keyed(table, links)), labels=labels)
        made = np.array([node for (record,) in written for node in record["nodes"]], object)
        write("links", {"start": made[links[:, 0]], "end": made[links[:, 1]]})
        write("held_out_links", {"start": made[held_out[:, 0]], "end": made[held_out[:, 1]]})
        return made

    held_out, relations = dataset.held_out, dataset.relations
    entities = nodes("entities", dataset.entities, dataset.links, held_out.links)
    nodes("relations", relations, dataset.relation_links, held_out.relation_links)
    names = captions(relations).to_numpy()
    for statement, fold, facts in (
        ("facts", "train", dataset.facts),
        ("held_out_facts", "validation", held_out.validation_facts),
        ("held_out_facts", "test", held_out.test_facts),
    ):
        s, r, o = facts.T
        write(statement, {"start": entities[s], "end": entities[o], "relation": r, "name": names[r]}, fold=fold)
    lists = dataset.attributes.groupby("entity").agg(list)
    write("attributes", {"entity": lists.index, "attributes": lists["attribute"], "values": lists["value"]})
    log.info("Computing the relations' overlaps")
    database.write("ingest/overlaps", dataset=staging)
