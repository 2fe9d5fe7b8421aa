"""A run's predictions into Neo4j, as scored edges."""

import json

from kgalign.core.results import Predictions
from kgalign.core.run import Manifest
from kgalign.store import catalogue
from kgalign.store.database import Database, batches


def store_predictions(database: Database, name: str, run: Manifest, predictions: Predictions) -> None:
    """One transaction removes the last writeback and adds this one, so a query sees either and never a mixture."""
    properties = {
        "id": run.id,
        "method": run.settings.method,
        "settings": run.settings.model_dump_json(),
        "figures": json.dumps(run.figures),
    }
    with database.exclusively(name):
        run.check_trained_on(catalogue.require(database, name).source)
        with database.transaction() as transaction:
            transaction.run("writeback/clear", dataset=name)
            transaction.run("writeback/run", dataset=name, properties=properties)
            for kind, table in vars(predictions).items():
                for part in batches(dict(table), kind.replace("_", " ").capitalize()):
                    transaction.run(f"writeback/{kind}", dataset=name, run=run.id, **part)
