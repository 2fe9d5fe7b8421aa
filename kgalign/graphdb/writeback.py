"""Writing a run's predictions into Neo4j, as scored edges."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from kgalign.data.dataset import Rows
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Predictions
from kgalign.graphdb import catalogue, decisions, switch, user_nodes
from kgalign.graphdb.clusters import cluster_table
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.keys import KeyMap
from kgalign.reviews.decisions import DecisionState, evaluate_decisions
from kgalign.store.run import Manifest, Run


@dataclass(frozen=True)
class Options:
    """What a writeback was asked for. An update writes with the same."""

    facts: int | None = None
    min_confidence: float | None = None
    own_nodes: bool = False


@dataclass(frozen=True)
class LastWriteback:
    run: str
    options: Options


def last_writeback(database: Database, header: Header) -> LastWriteback | None:
    if not (records := database.read("writeback/last", dataset=header.name)):
        return None
    run_id, facts, min_confidence, own_nodes = records[0]
    # Earlier releases stored no options.
    if own_nodes is None:
        own_nodes = bool(header.origins and user_nodes.written_edges(database, header))
    return LastWriteback(run_id, Options(facts, min_confidence, own_nodes))


def store_predictions(database: Database, name: str, run: Run, predictions: Predictions, options: Options) -> int:
    """Put these predictions in the place of the last ones. Return the number of edges between the user's own nodes."""
    with database.exclusively(name):
        header = catalogue.require(database, name)
        run.manifest.check_trained_on(header.source)
        if options.own_nodes and not header.origins:
            raise KgalignError(f"no graph of {name!r} was read from nodes of yours; leave out --own-nodes")
        catalogue.sweep(database, name)
        if header.origins and not options.own_nodes:
            _warn_of_edges_between_own_nodes(database, header)
        key_map = KeyMap(database, header, run.entities, run.relations)
        entities = key_map.stored_entities
        decided = evaluate_decisions(decisions.read(database, name), entities) if options.own_nodes else None
        tables = prediction_tables(run, predictions, key_map.entity_keys, key_map.relation_keys, entities, decided)
        return switch.write_back(database, header, entities, run_properties(run.manifest, options), tables).own_edges


def run_properties(manifest: Manifest, options: Options) -> dict[str, Any]:
    """Return the properties of the KgaRun node."""
    return asdict(options) | {
        "id": manifest.id,
        "method": manifest.settings.method,
        "settings": manifest.settings.model_dump_json(),
        "figures": json.dumps(manifest.figures),
    }


def prediction_tables(
    run: Run,
    predictions: Predictions,
    entity_keys: Rows,
    relation_keys: Rows,
    stored: pd.DataFrame,
    for_own_nodes: DecisionState | None,
) -> Tables:
    """Return the tables of `switch.write_back`, given the key of each row of the run.

    Those for the user's own nodes are made only if `for_own_nodes` has the decisions, by the rows of `stored`.
    """
    keyed = predictions.renumbered(entity_keys, relation_keys)
    tables = dict(vars(keyed))
    tables["clusters"] = cluster_table(run.entities, entity_keys, predictions.entity_links).dropna()
    if for_own_nodes:
        tables |= user_nodes.edge_tables(keyed, for_own_nodes, stored, run.relations["id"].set_axis(relation_keys))
    return tables


def _warn_of_edges_between_own_nodes(database: Database, header: Header) -> None:
    count = len(user_nodes.written_edges(database, header))
    if count:
        log.warning("Removing the last writeback's %s edges between your nodes; --own-nodes renews them", f"{count:,}")
