"""The links that RDF graphs state themselves."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import pandas as pd

from kgalign.data.vocabulary import is_iri
from kgalign.io.ids import among
from kgalign.io.links.ends import Ids, oriented
from kgalign.io.parts import GraphParts, Part
from kgalign.io.sources.rdf.meaning import EQUALITIES
from kgalign.io.sources.statements import text_table, unnumbered


def stated_links(ids: Ids, same: list[Part], places: Mapping[str, Path]) -> Iterator[Part]:
    """Yield each IRI that two graphs both have, and the pairs in `same` whose ends each belong to one graph."""
    for a, b in combinations(ids, 2):
        shared = ids[a][among(ids[a], ids[b])]
        both = shared[is_iri(shared)].array
        yield Part(places[b], unnumbered(text_table((a, b), both, both)))
        for path, pairs in (part for part in same if len(part.rows)):
            within = among(pairs["subject"], shared) | among(pairs["object"], shared)
            pairs = oriented(pairs[~within], {a: ids[a], b: ids[b]})
            yield Part(path, unnumbered(pairs[among(pairs[a], ids[a]) & among(pairs[b], ids[b])]))


def drop_same_as_values(graph: GraphParts, other_ids: Sequence[pd.Series]) -> None:
    """Take out the owl:sameAs values that name an entity of another graph, which would give a held-out link away."""
    if graph.attributes and other_ids:
        values = graph.attributes.rows
        is_link = values["attribute"].isin(EQUALITIES) & among(values["value"], pd.concat(other_ids))
        graph.attributes = Part(graph.attributes.path, values[~is_link])
