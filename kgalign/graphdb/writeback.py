"""Writing a run's predictions into Neo4j, as scored edges."""

import json

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Predictions
from kgalign.graphdb import catalogue, decisions, switch, user_nodes
from kgalign.graphdb.clusters import cluster_table
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.keys import KeyMap
from kgalign.reviews.decisions import evaluate_decisions
from kgalign.store.run import Run


def store_predictions(database: Database, name: str, run: Run, predictions: Predictions, own_nodes: bool) -> int:
    """Put these predictions in the place of the last ones. Return the number of edges between the `own_nodes`."""
    manifest = run.manifest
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
        catalogue.sweep(database, name)
        if header.origins and not own_nodes:
            _warn_of_edges_between_own_nodes(database, header)
        key_map = KeyMap(database, header, run.entities, run.relations)
        keyed = predictions.renumbered(key_map.entity_keys, key_map.relation_keys)
        tables = dict(vars(keyed))
        tables["clusters"] = cluster_table(run.entities, key_map.entity_keys, predictions.entity_links)
        entities = key_map.stored_entities
        if own_nodes:
            decided = evaluate_decisions(decisions.read(database, name), entities)
            relation_ids = run.relations["id"].set_axis(key_map.relation_keys)
            tables |= user_nodes.edge_tables(keyed, decided, entities, relation_ids)
        return switch.write_back(database, header, entities, properties, tables).own_edges


def _warn_of_edges_between_own_nodes(database: Database, header: Header) -> None:
    count = len(user_nodes.written_edges(database, header))
    if count:
        log.warning("Removing the last writeback's %s edges between your nodes; --own-nodes renews them", f"{count:,}")
