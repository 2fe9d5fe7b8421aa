"""The statements of `cypher/explore`, which users run by name."""

import re
from typing import Any

import pandas as pd

from kgalign.data.errors import KgalignError
from kgalign.graphdb import catalogue
from kgalign.graphdb.database import Database
from kgalign.graphdb.statements import statement
from kgalign.store.files import shipped

ATTEMPTS = 5  # A query is run this many times at most while datasets keep changing under it.


def named_queries() -> pd.DataFrame:
    """Return the name of each `query`, its `parameters`, and what it `finds`."""
    names = sorted(path.stem for path in (shipped("cypher") / "explore").glob("*.cypher"))
    texts = [statement(f"explore/{name}") for name in names]
    parameters = [list(dict.fromkeys(re.findall(r"\$(\w+)", text))) for text in texts]
    finds = [text.splitlines()[0].removeprefix("// ") for text in texts]
    return pd.DataFrame({"query": names, "parameters": parameters, "finds": finds})


def is_name(text: str) -> bool:
    """Return whether a text is a query's name. No statement that returns anything is one word."""
    return bool(re.fullmatch(r"[a-z][\w-]*", text))


def prepared(database: Database, name: str, given: dict[str, object]) -> tuple[str, dict[str, object]]:
    """Return a named query's statement and parameters. Where the server has one dataset, that need not be named."""
    known = named_queries().set_index("query")["parameters"]
    name = name.lower().replace("-", "_")
    if name not in known:
        raise KgalignError(f"no query is named {name!r}; there are {', '.join(known.index)}")
    if "dataset" not in given:
        names = [header.name for header, _ in catalogue.listing(database)]
        if len(names) == 1:
            given = {"dataset": names[0]} | given
    if set(given) != set(known[name]):
        raise KgalignError(f"{name} takes {' '.join(f'--param {key}=…' for key in known[name])}")
    graphs = catalogue.require(database, str(given["dataset"])).graphs
    if given.get("graph", graphs[0]) not in graphs:
        raise KgalignError(f"{given['dataset']!r} has no graph {given['graph']!r}; it has {', '.join(graphs)}")
    return statement(f"explore/{name}"), given


def answer(database: Database, cypher: str, given: dict[str, object]) -> tuple[list[str], list[list[Any]]]:
    """Return the columns and rows of a statement or named query. Each dataset that it names is whole meanwhile."""
    if is_name(cypher):
        cypher, given = prepared(database, cypher, given)
    for _ in range(ATTEMPTS):
        before = _versions(database, cypher, given)
        switching = [name for name, _, is_switching in before if is_switching]
        for name in switching:
            catalogue.find(database, name)
        if not switching:
            found = database.query(cypher, given)
            if _versions(database, cypher, given) == before:
                return found
    raise KgalignError("a dataset kept being replaced or written back while the query ran; try again")


def _versions(database: Database, cypher: str, given: dict[str, object]) -> set[tuple[str, str, bool]]:
    """Return the name and version of each dataset that a query names, and whether it is being switched."""
    values = [item for value in given.values() for item in (value if isinstance(value, list) else [value])]
    texts = {value for value in values if isinstance(value, str)}
    return {
        (name, version, is_switching)
        for name, version, is_switching in database.read("common/versions")
        if name in texts or f"'{name}'" in cypher or f'"{name}"' in cypher
    }
