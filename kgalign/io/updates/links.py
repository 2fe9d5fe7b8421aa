"""The known links that an update brings: from files, and from what its RDF or its nodes state."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from kgalign.data.errors import InputError
from kgalign.data.nodes import Nodes, Origin
from kgalign.data.stored_graph import Link
from kgalign.io.assemble import Numbering
from kgalign.io.links.ends import Side
from kgalign.io.links.known import LinksReader
from kgalign.io.links.stated import stated_links
from kgalign.io.parts import Part
from kgalign.io.sources.rdf.meaning import EQUALITIES
from kgalign.io.sources.rdf.triples import TripleReader
from kgalign.io.sources.statements import text_table
from kgalign.io.tables.table import Table
from kgalign.io.updates.difference import GraphChanges
from kgalign.io.updates.pending import PendingGraph

Graphs = Mapping[str, PendingGraph]


def links_in_rdf(graphs: Graphs, with_rdf: Sequence[str], same_as: Sequence[Part]) -> list[Link]:
    """Return the links that owl:sameAs and shared IRIs make between the graphs `with_rdf`.

    An owl:sameAs that proves to be a link is taken out of the values, whether it is given or stored.
    """
    given_ids = {own for name in with_rdf for own in graphs[name].given.entities}
    same_as = list(same_as)
    ends = {end for part in same_as for column in part.rows for end in part.rows[column].tolist()}
    for name in with_rdf:
        others = {own for other in with_rdf if other != name for own in graphs[other].given.entities}
        pairs = _stored_equalities(graphs[name], others)
        same_as.append(Part(Path(name), text_table(["subject", "object"], *zip(*pairs, strict=True))))
        ends.update(subject for subject, _ in pairs)
    ids = {name: pending.among(given_ids | ends) - pending.given.deleted_ids for name, pending in graphs.items()}
    for name in with_rdf:
        elsewhere = set[str]().union(*(own for other, own in ids.items() if other != name))
        for description in graphs[name].given.entities.values():
            description.values -= {own for own in description.values if own[0] in EQUALITIES and own[1] in elsewhere}
    return _stated({name: ids[name] for name in with_rdf}, same_as)


def relation_links_in_rdf(graphs: Graphs, found: Mapping[str, GraphChanges], same_as: Sequence[Part]) -> list[Link]:
    """Return the links that a shared IRI or an equivalence makes for the new relations of RDF graphs."""
    new = {
        (name, own)
        for name, pending in graphs.items()
        for own in found[name].relations
        if own not in pending.stored.relations
    }
    if not new:
        return []
    ids = {
        name: {*pending.stored.relations, *found[name].relations} - found[name].deleted_relations
        for name, pending in graphs.items()
    }
    return [link for link in _stated(ids, same_as) if link[:2] in new or link[2:] in new]


def links_of_shared_nodes(graph: str, nodes: Nodes, ids: pd.Series, origins: Mapping[str, Origin]) -> list[Link]:
    """Return a link for each node that has a label of another graph too. `ids` are this graph's, by node."""
    links = []
    for other, origin in origins.items():
        for label, key in origin.keys.items() if other != graph else ():
            members = nodes.labels["node"][nodes.labels["label"] == label]
            properties = nodes.properties
            keys = properties[
                (properties["property"] == key) & properties["node"].isin(members) & properties["node"].isin(ids.index)
            ]
            links += [
                (graph, ids[node], other, origin.entity_id(label, text))
                for node, text in zip(keys["node"], keys["value"], strict=True)
            ]
    return links


def links_in_files(
    graphs: Graphs,
    found: Mapping[str, GraphChanges],
    files: Mapping[tuple[str, str], Path | Table],
    rdf: TripleReader,
    min_confidence: float | None,
) -> list[Link]:
    """Read files of links between the entities that the graphs have after the update."""
    links = []
    for pair, source in files.items():
        if not graphs.keys() >= set(pair):
            path = source.path if isinstance(source, Table) else source
            raise InputError(path, None, f"{' and '.join(pair)} are not two of the graphs {', '.join(graphs)}")
        names = {name: _names_after(graphs[name], found[name]) for name in pair}
        sides = [
            Side(name, names[name], [shape.name for shape in graphs[name].headings.tables if shape.name])
            for name in pair
        ]
        parts = LinksReader(rdf.encoding, min_confidence).read(source, sides, rdf)
        numbering = Numbering("entity", names)
        for part in parts:
            numbering.links(part)  # This refuses an id that its graph lacks.
        links += _links_of(parts)
    return links


def new_links(graphs: Graphs, found: Mapping[str, GraphChanges], links: Iterable[Link]) -> list[Link]:
    """Return each link once, unless it is stored already or one of its entities will not be there."""
    ends = {tuple(sorted([link[:2], link[2:]])) for link in links}
    present = set()
    stored: set[Link] = set()
    for name, pending in graphs.items():
        ids = {own for pair in ends for graph, own in pair if graph == name}
        present |= {(name, own) for own in pending.among(ids) - found[name].deleted}
        stored |= pending.stored.links_of(ids)
    return sorted({(*x, *y) for x, y in ends if x != y and x in present and y in present} - stored)


def _stored_equalities(pending: PendingGraph, iris: set[str]) -> list[tuple[str, str]]:
    """Return the stored entities that are declared the same as one of the IRIs, with that IRI, and drop that value."""
    given = pending.given
    pairs = []
    for entity_id, entity in ({} if given.is_whole else pending.stored.with_values(EQUALITIES, iris)).items():
        if entity_id not in given.deleted_ids:
            values = frozenset(own for own in entity.values if own[0] in EQUALITIES and own[1] in iris)
            given.entities[entity_id].removed |= values
            pairs += [(entity_id, iri) for _, iri in values]
    return pairs


def _stated(ids: Mapping[str, set[str]], same_as: Sequence[Part]) -> list[Link]:
    series = {name: pd.Series(sorted(own), dtype="str") for name, own in ids.items()}
    return _links_of(stated_links(series, list(same_as), {name: Path(name) for name in ids}))


def _links_of(parts: Iterable[Part]) -> list[Link]:
    return [(part.rows.columns[0], x, part.rows.columns[1], y) for part in parts for x, y in part.rows.to_numpy()]


def _names_after(pending: PendingGraph, found: GraphChanges) -> pd.Series:
    names = pending.stored.names()
    changed = pd.Series({own: entity.name for own, entity in found.entities.items()}, dtype="str")
    kept = names[~names.index.isin([*found.deleted, *found.entities])]
    return (pd.concat([kept, changed]) if len(changed) else kept).sort_index()
