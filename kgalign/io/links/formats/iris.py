"""An IRI for every id, for the formats that need one."""

from urllib.parse import quote

import pandas as pd
from pyoxigraph import NamedNode

from kgalign.data.vocabulary import MINTED, is_iri


def link_iris(links: pd.DataFrame, dataset: str) -> tuple[list[str], list[str]]:
    """Return the IRIs of the links' first ends, and those of their second ends."""
    return _iris(dataset, links["graph"], links["id"]), _iris(dataset, links["other_graph"], links["other_id"])


def _iris(dataset: str, graphs: pd.Series, ids: pd.Series) -> list[str]:
    """Keep each id that is a valid IRI. Percent-encode any other, in a namespace of its dataset and graph."""
    namespaces = {graph: f"{MINTED}{quote(dataset, safe='')}:{quote(graph, safe='')}:" for graph in graphs.unique()}
    rows = zip(graphs.tolist(), ids.tolist(), is_iri(ids).tolist(), strict=True)
    return [
        key if is_absolute and _is_valid(key) else namespaces[graph] + quote(key, safe="")
        for graph, key, is_absolute in rows
    ]


def _is_valid(iri: str) -> bool:
    try:
        NamedNode(iri)
    except ValueError:
        return False
    return True
