"""Writing a Dataset into Neo4j."""

import uuid
from typing import Any

import numpy as np
import pandas as pd

from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Dataset, Details, Rows
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.rules.changes import carried_over, warn_of_gone_columns, with_stated
from kgalign.data.rules.headings import HEADINGS_BY_GRAPH
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.rule import RULES
from kgalign.data.rules.stated import Rules
from kgalign.data.vocabulary import captions
from kgalign.graphdb import catalogue, decisions, details, following, rules, switch
from kgalign.graphdb.batching import Records, Writer
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import ORIGINS, Header, incoming
from kgalign.graphdb.overlaps import measured_overlaps, signature_sizes


def store_dataset(database: Database, name: str, dataset: Dataset, replace: bool, stated: Rules | None = None) -> bool:
    """Store a dataset under this name, with any newly `stated` rules, and return whether anything changed."""
    header = _header(name, dataset)
    entities = _keyed(dataset.entities, dataset.links)
    with database.exclusively(name):
        catalogue.sweep(database, name)
        earlier = catalogue.find(database, name)
        header.rules = _rules(earlier, dataset, stated)
        if earlier is None:
            _write(database, name, header, dataset, entities)
            switch.publish(database, header)
            return True
        header.uid = earlier.uid
        if earlier.fingerprint == header.fingerprint:
            is_revised = _revise(database, earlier, header, dataset, replace)
            if (header.rules, header.headings) != (earlier.rules, earlier.headings):
                rules.store(database, header)
            return is_revised or header.rules != earlier.rules
        if not replace:
            raise KgalignError(f"the dataset {name!r} holds other data; use --replace, or another --name")
        catalogue.refuse_foreign_edges(database, earlier)
        moves = following.trace(database, earlier, dataset)
        _write(database, incoming(name), header, dataset, entities)
        # The user may have added one while the new data was written.
        catalogue.refuse_foreign_edges(database, earlier)
        if decided := switch.replace(database, earlier, header, entities, moves).decided:
            decisions.warn_of_suspended(decided)
        warn_of_gone_columns(header.column_rules)
        catalogue.sweep(database, name)
    return True


def _rules(earlier: Header | None, dataset: Dataset, stated: Rules | None) -> str:
    """Return the `rules` of the new header: those of the earlier one, and those that are stated now."""
    kept = earlier.column_rules if earlier else ()
    if kept or stated:
        lookup = ColumnLookup.of_tables(dataset.entities, dataset.attributes, dataset.relations, dataset.headings)
        kept = carried_over(kept, lookup)
        if stated:
            kept = with_stated(kept, stated, lookup)
    return RULES.dump_json(kept).decode()


def _header(name: str, dataset: Dataset) -> Header:
    return Header(
        name=name,
        uid=uuid.uuid4().hex,
        fingerprint=dataset.fingerprint(),
        benchmark=dataset.benchmark,
        graphs=list(dataset.order or dataset.entities["graph"].unique()),
        entities=len(dataset.entities),
        relations=len(dataset.relations),
        facts=len(dataset.facts),
        nodes=ORIGINS.dump_json(dataset.origins).decode(),
        value_types=details.types_as_json(dataset.details),
        details=details.digest(dataset.details),
        headings=HEADINGS_BY_GRAPH.dump_json(dataset.headings).decode(),
    )


def _revise(database: Database, earlier: Header, header: Header, dataset: Dataset, replace: bool) -> bool:
    """Store what the fingerprint ignores. The nodes stay, and so do their predictions and a user's edges on them."""
    other_order = earlier.graphs != header.graphs
    other_details = header.details != (earlier.details or details.digest(Details()))
    if replace and (other_order or other_details):
        switch.revise(database, header, details.property_lists(dataset.details) if other_details else None)
        return True
    differences = []
    if other_order:
        differences.append(f"its graphs in the order {', '.join(earlier.graphs)}, not {', '.join(header.graphs)}")
    if other_details and earlier.details:
        same_types = earlier.value_types == header.value_types
        differences.append("other properties of edges" if same_types else "other types of values")
    if differences:
        raise KgalignError(
            f"the dataset {header.name!r} holds this data with {' and '.join(differences)}; "
            "use --replace, which keeps its runs and predictions, or another --name"
        )
    if other_details:
        log.info("%s is stored without its values' types and edges' properties; --replace adds them", header.name)
    return False


def _keyed(table: pd.DataFrame, links: Rows) -> pd.DataFrame:
    return table.assign(key=np.arange(len(table)), canon=connected_clusters(len(table), links))


def _write(database: Database, staging: str, header: Header, dataset: Dataset, keyed_entities: pd.DataFrame) -> None:
    """Write the header and all the data with `staging` as their `dataset`."""
    writer = Writer(database)

    def write(statement: str, columns: dict[str, Any], **constants: Any) -> Records:
        title = statement.replace("_", " ").capitalize()
        return writer.write_rows(f"ingest/{statement}", columns, title, dataset=staging, **constants)

    def nodes(statement: str, table: pd.DataFrame, links: Rows, held_out: Rows) -> Any:
        """Write the nodes and their links, and return their element ids."""
        written = write(statement, dict(table), labels=header.labels)
        made = np.array([node for record in written for node in record["nodes"]], object)
        write("links", {"start": made[links[:, 0]], "end": made[links[:, 1]]})
        write("held_out_links", {"start": made[held_out[:, 0]], "end": made[held_out[:, 1]]})
        return made

    writer.write("ingest/dataset", dataset=staging, header=header.model_dump())
    held_out = dataset.held_out
    relations = _keyed(dataset.relations, dataset.relation_links)
    labels = keyed_entities["canon"].to_numpy()
    relations["size"] = signature_sizes(dataset.facts, labels, len(relations))
    entities = nodes("entities", keyed_entities, dataset.links, held_out.links)
    nodes("relations", relations, dataset.relation_links, held_out.relation_links)
    names = captions(relations).to_numpy()
    for statement, fold, facts in (
        ("facts", "train", dataset.facts),
        ("held_out_facts", "validation", held_out.validation_facts),
        ("held_out_facts", "test", held_out.test_facts),
    ):
        s, r, o = facts.T
        write(statement, {"start": entities[s], "end": entities[o], "relation": r, "name": names[r]}, fold=fold)
    write("attributes", dict(details.as_lists(dataset.attributes, ["entity"])))
    details.write_properties(writer, staging, details.property_lists(dataset.details))
    log.info("Computing the relations' overlaps")
    keys = keyed_entities["key"].to_numpy()
    write("overlaps", dict(measured_overlaps(database, staging, keys, labels, {}, relations["size"])))
