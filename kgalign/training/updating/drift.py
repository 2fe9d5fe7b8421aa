"""How far updates have taken the data from what a training saw, and whether that calls for another."""

import numpy as np
import pandas as pd

from kgalign.data.arrays import Mask
from kgalign.data.changes import Changes
from kgalign.data.vocabulary import NAMES, captions, ending
from kgalign.store.run import GraphDrift, Lineage, Run
from kgalign.training.updating.links import RevisedLinks
from kgalign.training.updating.tables import ChangedRun

MAX_CHANGED_SHARE = 0.3
MIN_JUDGED_ENTITIES = 50  # Fewer new entities cannot show that they are linked at another rate.
MAX_RATE_DIFFERENCE = 0.25
MAX_LISTED = 5


def next_lineage(old_run: Run, old: RevisedLinks, changed: ChangedRun, new: RevisedLinks, changes: Changes) -> Lineage:
    """Return the lineage of the run that an update has made of the old one."""
    earlier = old_run.manifest.lineage
    by_graph = earlier.graphs if earlier else _as_trained(old_run, old)
    is_added = changed.rows.old_rows < 0
    is_linked = _are_linked(new)
    graphs = {}
    for number, (name, before) in enumerate(sorted(by_graph.items())):
        are_linked = is_linked[is_added & (new.graphs == number)]
        graphs[name] = _after_update(before, name, changes, are_linked, old_run.relations)
    return Lineage(
        trained=earlier.trained if earlier else old_run.manifest.id,
        previous=old_run.manifest.id,
        updates=earlier.updates + 1 if earlier else 1,
        graphs=graphs,
        drift=[sentence for name, own in graphs.items() for sentence in _sentences(name, own)],
    )


def _after_update(before: GraphDrift, name: str, changes: Changes, are_linked: Mask, known: pd.DataFrame) -> GraphDrift:
    """Count what the changes do to one graph, given which new entities `are_linked`, and the `known` relations."""

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["graph"] == name]

    relations = own(changes.relations)
    new_relations = captions(relations[~relations["id"].isin(own(known)["id"])])
    columns = changes.attributes["attribute"][changes.attributes["entity"].isin(own(changes.entities).index)]
    counts = {
        "changed": before.changed + len(own(changes.entities)) + len(own(changes.deleted)),
        "changed_facts": before.changed_facts + len(own(changes.added_facts)) + len(own(changes.deleted_facts)),
        "added": before.added + len(are_linked),
        "added_linked": before.added_linked + int(are_linked.sum()),
        "new_columns": sorted({*before.new_columns, *columns.unique()} - {*before.columns, *NAMES}),
        "new_relations": sorted({*before.new_relations, *new_relations}),
    }
    return before.model_copy(update=counts)


def _as_trained(run: Run, links: RevisedLinks) -> dict[str, GraphDrift]:
    assert run.attributes is not None
    is_linked = _are_linked(links)
    value_graphs = links.graphs[run.attributes["entity"]]
    ignored = [column for rule in run.manifest.rules if rule.kind == "ignore" for column in rule.columns]
    graphs = {}
    for number, name in enumerate(sorted(run.entities["graph"].unique())):
        columns = {*run.attributes["attribute"][value_graphs == number].unique()}
        columns |= {column.heading for column in ignored if column.graph == name}
        own = is_linked[links.graphs == number]
        facts = int(np.count_nonzero(links.graphs[run.facts[:, 0]] == number))
        graphs[name] = GraphDrift(entities=len(own), linked=int(own.sum()), facts=facts, columns=sorted(columns))
    return graphs


def _are_linked(links: RevisedLinks) -> Mask:
    clusters = links.clusters()
    return np.bincount(clusters)[clusters] > 1


def _sentences(name: str, drift: GraphDrift) -> list[str]:
    sentences = []
    if drift.changed > MAX_CHANGED_SHARE * drift.entities:
        sentences.append(
            f"{name} had {drift.entities:,} entities when it was trained, "
            f"and {drift.changed:,} have been added, changed or deleted since."
        )
    if drift.changed_facts > MAX_CHANGED_SHARE * drift.facts:
        sentences.append(
            f"{name} had {drift.facts:,} facts when it was trained, "
            f"and {drift.changed_facts:,} have been added or deleted since."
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
