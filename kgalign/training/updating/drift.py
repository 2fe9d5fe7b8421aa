"""How far updates have taken the data from what a training saw, and whether that calls for another."""

import numpy as np
import pandas as pd

from kgalign.data.changes import Changes
from kgalign.data.dataset import graph_numbers
from kgalign.data.vocabulary import NAMES, captions, ending
from kgalign.store.run import GraphDrift, Lineage, Run
from kgalign.training.updating.links import Links
from kgalign.training.updating.tables import ChangedRun

MAX_CHANGED_SHARE = 0.3
MIN_JUDGED_ENTITIES = 50  # Fewer new entities cannot show that they are linked at another rate.
MAX_RATE_DIFFERENCE = 0.25
MAX_LISTED = 5


def next_lineage(old_run: Run, old: Links, changed: ChangedRun, new: Links, changes: Changes) -> Lineage:
    """Return the lineage of the run that an update has made of the old one."""
    earlier = old_run.manifest.lineage
    by_graph = earlier.graphs if earlier else _as_trained(old_run, old)
    is_added = changed.rows.old_rows < 0
    is_linked = _are_linked(new)
    graphs = {}
    for number, (name, before) in enumerate(sorted(by_graph.items())):
        is_own = new.graphs == number
        deleted = np.count_nonzero((changed.rows.new_rows < 0) & (old.graphs == number))
        relations = changes.relations[changes.relations["graph"] == name]
        is_new_relation = ~relations["id"].isin(old_run.relations["id"][old_run.relations["graph"] == name])
        listed = changes.attributes["attribute"][
            (changes.entities["graph"] == name).to_numpy()[changes.attributes["entity"]]
        ]
        counts = {
            "changed": before.changed + int(np.count_nonzero(changed.is_changed & is_own) + deleted),
            "added": before.added + int(np.count_nonzero(is_added & is_own)),
            "added_linked": before.added_linked + int(np.count_nonzero(is_added & is_own & is_linked)),
            "new_columns": sorted({*before.new_columns, *listed.unique()} - {*before.columns, *NAMES}),
            "new_relations": sorted({*before.new_relations, *captions(relations[is_new_relation])}),
        }
        graphs[name] = before.model_copy(update=counts)
    return Lineage(
        trained=earlier.trained if earlier else old_run.manifest.id,
        previous=old_run.manifest.id,
        updates=earlier.updates + 1 if earlier else 1,
        graphs=graphs,
        drift=[sentence for name, own in graphs.items() for sentence in _sentences(name, own)],
    )


def _as_trained(run: Run, links: Links) -> dict[str, GraphDrift]:
    assert run.attributes is not None
    is_linked = _are_linked(links)
    value_graphs = graph_numbers(run.entities, run.entities)[run.attributes["entity"]]
    ignored = [column for rule in run.manifest.rules if rule.kind == "ignore" for column in rule.columns]
    graphs = {}
    for number, name in enumerate(sorted(run.entities["graph"].unique())):
        columns = {*run.attributes["attribute"][value_graphs == number].unique()}
        columns |= {column.heading for column in ignored if column.graph == name}
        own = is_linked[links.graphs == number]
        graphs[name] = GraphDrift(entities=len(own), linked=int(own.sum()), columns=sorted(columns))
    return graphs


def _are_linked(links: Links) -> np.ndarray:
    clusters = links.clusters()
    return np.bincount(clusters)[clusters] > 1


def _sentences(name: str, drift: GraphDrift) -> list[str]:
    sentences = []
    if drift.changed > MAX_CHANGED_SHARE * drift.entities:
        sentences.append(
            f"{name} had {drift.entities:,} entities when it was trained, "
            f"and {drift.changed:,} have been added, changed or deleted since."
        )
    trained_rate = drift.linked / drift.entities
    later_rate = drift.added_linked / max(drift.added, 1)
    if drift.added >= MIN_JUDGED_ENTITIES and abs(later_rate - trained_rate) > MAX_RATE_DIFFERENCE:
        sentences.append(
            f"Of the entities added to {name}, {later_rate:.0%} are linked, against {trained_rate:.0%} in the training."
        )
    if drift.new_columns:
        columns = _listed(ending(pd.Series(drift.new_columns, dtype="str")).tolist())
        sentences.append(f"{name} has columns that the model has not learned to compare: {columns}.")
    if drift.new_relations:
        sentences.append(f"{name} has relations that only a training can link: {_listed(drift.new_relations)}.")
    return sentences


def _listed(texts: list[str]) -> str:
    more = f" and {len(texts) - MAX_LISTED:,} more" if len(texts) > MAX_LISTED else ""
    return ", ".join(texts[:MAX_LISTED]) + more
