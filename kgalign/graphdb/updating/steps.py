"""The steps of the switch that an update commits. Each may be repeated."""

import pandas as pd

from kgalign.graphdb import details, reading
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.headers import Header
from kgalign.graphdb.journal import Tables
from kgalign.graphdb.overlaps import measured_overlaps, signature_sizes


def change_data(writer: Writer, header: Header, tables: Tables) -> None:
    """Write the changes that a Plan has put into these tables."""

    def write(statement: str, table: str, **constants: object) -> None:
        title = table.replace("_", " ").capitalize()
        writer.write_rows(statement, dict(tables[table]), title, dataset=header.name, **constants)

    for kind, nodes in (("entity", "entities"), ("relation", "relations")):
        deleted = tables[f"deleted_{kind}_keys"]["key"]
        writer.exhaust_for_keys(f"update/delete_{kind}_edges", deleted.tolist(), dataset=header.name)
        write(f"update/delete_{nodes}", f"deleted_{kind}_keys")
        write(f"update/write_{nodes}", f"changed_{nodes}", labels=header.labels)
        write(f"update/add_{kind}_links", f"known_{kind}_links")
        write(f"update/{kind}_canons", f"{kind}_canons")
    write("ingest/attributes", "values")
    write("update/delete_facts", "deleted_facts")
    write("update/add_facts", "added_facts")
    write("update/clear_properties", "revised_facts")
    details.write_properties(writer, header.name, tables["fact_properties"])
    _follow_relations(writer, header, tables["renamed_relations"], tables["deleted_relation_keys"]["key"].tolist())


def _follow_relations(writer: Writer, header: Header, renamed: pd.DataFrame, deleted: list[int]) -> None:
    """Give facts their relations' new names, and delete the held-out facts of the relations that are gone."""
    if len(renamed):
        names = dict(zip(map(str, renamed["key"]), renamed["name"], strict=True))
        writer.exhaust_over_keys("update/rename_facts", header.key_limit, dataset=header.name, names=names)
    if deleted:
        writer.exhaust_over_keys(
            "update/delete_held_out_facts", header.key_limit, dataset=header.name, relations=deleted
        )


def measure_overlaps(writer: Writer, header: Header) -> None:
    """Store the relations' sizes and overlaps as an ingest of the present data would."""
    entities = reading.entities(writer, header)
    relations = reading.relations(writer, header)
    labels = entities["canon"].to_numpy()
    facts = reading.facts(writer, header, entities, relations)
    sizes = pd.Series(signature_sizes(facts, labels, len(relations)), relations["key"])
    overlaps = measured_overlaps(writer, header.name, entities["key"].to_numpy(), labels, {}, sizes)
    writer.write_rows("update/relation_sizes", {"key": sizes.index, "size": sizes}, "Overlaps", dataset=header.name)
    writer.exhaust_over_keys("update/clear_overlaps", header.relation_key_limit, dataset=header.name)
    writer.write_rows("ingest/overlaps", dict(overlaps), "Overlaps", dataset=header.name)


def replace_links(writer: Writer, header: Header, tables: Tables, run_id: str) -> None:
    """Replace the predicted links, and the property `cluster`, of the entities in the table "clusters"."""
    name = header.name
    writer.exhaust_for_keys("update/clear_links", tables["clusters"]["key"].tolist(), dataset=name)
    writer.write_rows("writeback/entity_links", dict(tables["entity_links"]), "Entity links", dataset=name, run=run_id)
    writer.write_rows("writeback/clusters", dict(tables["clusters"]), "Clusters", dataset=name)
