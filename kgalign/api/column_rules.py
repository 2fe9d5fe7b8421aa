"""Stating, listing and taking back the rules about a dataset's columns."""

from collections.abc import Sequence

import pandas as pd

from kgalign.api.connection import choose_server, connect_to_write
from kgalign.data.rules.changes import with_stated, without_columns
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.rule import Rule
from kgalign.data.rules.stated import Named, Rules, each_named
from kgalign.graphdb import catalogue
from kgalign.graphdb import rules as stored_rules
from kgalign.graphdb.database import connect
from kgalign.graphdb.server import Server


def rules(
    dataset: str,
    add: Rules | None = None,
    *,
    forget: Named | Sequence[Named] = (),
    forget_all: bool = False,
    server: Server | None = None,
) -> pd.DataFrame:
    """Return a table of a dataset's rules: each `rule`, its `columns`, and those of them that are `gone`.

    First, each rule that has a column of `forget` is taken back, and then those of `add` are stored. Either all of that
    is done, or nothing. The next training heeds it.
    """

    def changed(stored: tuple[Rule, ...], lookup: ColumnLookup) -> tuple[Rule, ...]:
        kept = () if forget_all else without_columns(stored, each_named(forget), lookup)
        return with_stated(kept, add, lookup) if add else kept

    if add or forget or forget_all:
        with connect_to_write(choose_server(server)) as database:
            header = stored_rules.change(database, dataset, changed)
    else:
        with connect(choose_server(server)) as database:
            header = catalogue.require(database, dataset)
    rows = [(rule.kind, rule.listed_columns, ",".join(map(str, rule.gone_columns))) for rule in header.column_rules]
    return pd.DataFrame(rows, columns=["rule", "columns", "gone"], dtype="str")
