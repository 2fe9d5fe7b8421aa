"""An IRI for every id."""

from urllib.parse import quote

import pandas as pd
from pyoxigraph import NamedNode

from kgalign.data.vocabulary import MINTED, is_iri


def namespace(dataset: str, graph: str) -> str:
    return f"{MINTED}{quote(dataset, safe='')}:{quote(graph, safe='')}:"


def iris(dataset: str, graphs: pd.Series, ids: pd.Series) -> list[str]:
    """A valid IRI stays as it is. Any other id is percent-encoded, in a namespace of its dataset and graph."""
    spaces = {graph: namespace(dataset, graph) for graph in graphs.unique()}
    rows = zip(graphs.tolist(), ids.tolist(), is_iri(ids).tolist(), strict=True)
    return [key if whole and _is_valid(key) else spaces[graph] + quote(key, safe="") for graph, key, whole in rows]


def _is_valid(iri: str) -> bool:
    try:
        NamedNode(iri)
    except ValueError:
        return False
    return True
