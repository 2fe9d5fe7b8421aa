"""A `joint` run with other rows: some of its entities taken out, or new ones put between them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kgalign.data.clusters import first_members, merged_facts
from kgalign.data.dataset import Rows
from kgalign.data.renumbering import Renumbering
from kgalign.store.run import PATH_ROLES, PATH_RULES, Run
from kgalign.store.state import Arrays

# Each of these tensors lists pairs of rows, and may have a tensor of confidences beside it.
PAIRS = {
    "entity": {
        "entity_links": "entity_confidences",
        "entity_duplicates": "entity_duplicate_confidences",
        "rejected": "",
    },
    "relation": {
        "relation_links": "relation_confidences",
        "relation_duplicates": "relation_duplicate_confidences",
        "rejected_relations": "",
    },
}
VECTORS = {"entity": ("entity_vectors", "name_vectors"), "relation": ("relation_vectors", "relation_weights")}
ROLE_COLUMNS = {"rules": ["head", "body"], PATH_RULES: PATH_ROLES}


def among(run: Run, rows: Rows) -> Run:
    """Return the run with only the entities in these sorted rows, and without its matcher."""
    entities = Renumbering.keeping(rows, len(run.entities))
    graphs = run.entities["graph"].take(rows).unique()
    relations = Renumbering.keeping(np.flatnonzero(run.relations["graph"].isin(graphs)), len(run.relations))
    is_present = np.isin(sorted(run.entities["graph"].unique()), graphs.tolist())
    kept = renumbered(run, entities, relations)
    return replace(kept, tensors=kept.tensors | {"spaces": run.tensors["spaces"][is_present]}, matcher=None)


def renumbered(run: Run, entities: Renumbering, relations: Renumbering) -> Run:
    """Return the run in the new rows, less all that refers to a row which is gone. Its matcher stays as it is.

    A new row has empty texts, vectors of zeros, and no links.
    """
    facts = merged_facts(run.facts, entities.new_rows, relations.new_rows)
    attributes = run.attributes
    if attributes is not None:
        attributes = entities.moved_table(attributes, ["entity"])
    evidence = {name: _moved_evidence(name, table, entities, relations) for name, table in run.evidence.items()}
    return replace(
        run,
        entities=_moved_nodes(run.entities, entities),
        relations=_moved_nodes(run.relations, relations),
        facts=facts[(facts >= 0).all(1)],
        attributes=attributes,
        tensors=_moved_tensors("relation", _moved_tensors("entity", run.tensors, entities), relations),
        evidence=evidence,
    )


def _moved_nodes(table: pd.DataFrame, rows: Renumbering) -> pd.DataFrame:
    """Move a table whose columns are texts or the labels of clusters."""
    columns = {
        name: rows.moved_labels(column.to_numpy())
        if column.dtype.kind == "i"
        else column.array.take(rows.old_rows, allow_fill=True, fill_value="")
        for name, column in table.items()
    }
    return pd.DataFrame(columns)


def _moved_tensors(kind: str, tensors: Arrays, rows: Renumbering) -> Arrays:
    moved = dict(tensors)
    for name, confidences in PAIRS[kind].items():
        if name in tensors:
            pairs = rows.new_rows[tensors[name]].astype(tensors[name].dtype)
            is_kept = (pairs >= 0).all(1)
            moved[name] = pairs[is_kept]
            if confidences:
                moved[confidences] = tensors[confidences][is_kept]
    moved |= {name: rows.moved(tensors[name]) for name in VECTORS[kind] if name in tensors}
    moved[f"{kind}_classes"] = pd.factorize(rows.moved_labels(tensors[f"{kind}_classes"]))[0]
    if f"{kind}_representatives" in tensors:
        moved[f"{kind}_representatives"] = _moved_representatives(tensors[f"{kind}_representatives"], rows)
    if kind == "relation" and "relation_gaps" in tensors:
        # A new relation is taken to be as complete as the others.
        moved["relation_gaps"] = rows.moved(tensors["relation_gaps"], np.median(tensors["relation_gaps"]))
    if kind == "entity" and "constraints" in tensors:
        rules, old_rows, values = tensors["constraints"].T
        cells = np.column_stack([rules, rows.new_rows[old_rows], values])
        moved["constraints"] = cells[cells[:, 1] >= 0]
    return moved


def _moved_representatives(representatives: np.ndarray, rows: Renumbering) -> np.ndarray:
    """Where a representative is gone, the first of the other members takes its place."""
    own = rows.moved(rows.new_rows[representatives], -1)
    return np.where(own >= 0, own, first_members(rows.moved_labels(representatives))).astype(np.int32)


def _moved_evidence(name: str, table: pd.DataFrame, entities: Renumbering, relations: Renumbering) -> pd.DataFrame:
    if name not in ROLE_COLUMNS:
        return (relations if name == "relation" else entities).moved_table(table, ["x", "y"])
    # A rule names roles, of which each relation has two. A negative number is no relation's role, and stays.
    roles = table[ROLE_COLUMNS[name]].to_numpy(np.int64)
    is_role = roles >= 0
    new_rows = relations.new_rows[roles[is_role] // 2]
    is_gone = np.zeros_like(is_role)
    is_gone[is_role] = new_rows < 0
    moved = roles.copy()
    moved[is_role] = 2 * new_rows + roles[is_role] % 2
    table = table.assign(**dict(zip(ROLE_COLUMNS[name], moved.T, strict=True)))
    return table[~is_gone.any(1)].reset_index(drop=True)
