"""A dataset's column rules, which its header holds."""

from collections.abc import Callable

from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.rule import RULES, Rule
from kgalign.graphdb import catalogue, reading
from kgalign.graphdb.batching import read_over_keys
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header

Change = Callable[[tuple[Rule, ...], ColumnLookup], tuple[Rule, ...]]


def change(database: Database, name: str, changed: Change) -> Header:
    """Store what `changed` makes of a dataset's rules, given its columns. Return the header as it is then."""
    catalogue.require(database, name)
    with database.exclusively(name):
        header = catalogue.require(database, name)
        header.rules = RULES.dump_json(changed(header.column_rules, _columns(database, header))).decode()
        store(database, header)
    return header


def store(database: Database, header: Header) -> None:
    """Write a header's rules and headings. The caller must hold the dataset's lock."""
    properties = header.model_dump(include={"rules", "headings"})
    database.atomically(lambda transaction: transaction.run("rules/store", dataset=header.name, **properties))


def _columns(database: Database, header: Header) -> ColumnLookup:
    records = read_over_keys(database, "rules/attributes", header.key_limit, dataset=header.name)
    attributes = reading.table_of(records, {"graph": "str", "attribute": "str"})
    return ColumnLookup.of(header.graphs, attributes, reading.relations(database, header), header.headings_by_graph)
