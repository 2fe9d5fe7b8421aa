"""A run's predictions into Neo4j, as scored edges."""

import json

from kgalign.core.errors import KgalignError
from kgalign.core.results import Predictions
from kgalign.core.run import Run
from kgalign.store import catalogue, decisions, user_nodes
from kgalign.store.database import Database, batches


def store_predictions(database: Database, name: str, run: Run, predictions: Predictions, own_nodes: bool) -> int:
    """One transaction removes the last writeback and adds this one, so a query sees either and never a mixture.

    Returns the number of edges between the user's `own_nodes`.
    """
    manifest, predictions = run.manifest, predictions.keyed(run.entities, run.relations)
    properties = {
        "id": manifest.id,
        "method": manifest.settings.method,
        "settings": manifest.settings.model_dump_json(),
        "figures": json.dumps(manifest.figures),
    }
    with database.exclusively(name):
        header = catalogue.require(database, name)
        manifest.check_trained_on(header.source)
        if own_nodes and not header.origins:
            raise KgalignError(f"no graph of {name!r} was read from nodes of yours; leave out --own-nodes")
        for keys in header.key_ranges():
            database.write("writeback/labels", dataset=name, labels=header.labels, **keys)
        with database.transaction() as transaction:
            transaction.run("writeback/clear", dataset=name)
            transaction.run("source/clear", owner=header.uid)
            transaction.run("writeback/run", dataset=name, properties=properties)
            for kind, table in vars(predictions).items():
                for part in batches(dict(table), kind.replace("_", " ").capitalize()):
                    transaction.run(f"writeback/{kind}", dataset=name, run=manifest.id, **part)
            decided = decisions.mirror(transaction, name, run.entities)
            return user_nodes.write_edges(transaction, header, run, predictions, decided) if own_nodes else 0
