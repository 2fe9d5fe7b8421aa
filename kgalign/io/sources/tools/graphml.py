"""A GraphML file, or a graph of networkx, as a table of nodes and a table of edges."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from kgalign.data.errors import InputError
from kgalign.io.sources.headings import POSSIBLE_RELATIONS, SURE_RELATIONS
from kgalign.io.sources.tabular.layouts import Edges, Layout, Records
from kgalign.io.sources.tools.apoc import with_labels
from kgalign.io.sources.tools.graphrag import RELATED, of_lightrag
from kgalign.io.streams.xml import plain_xml
from kgalign.io.tables.frames import plain
from kgalign.io.tables.nested import table_of_records
from kgalign.io.tables.table import Table, find_heading
from kgalign.text.value_types import BOOLEAN, FLOAT, INTEGER

NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"
TYPES = {"int": INTEGER, "long": INTEGER, "float": FLOAT, "double": FLOAT, "boolean": BOOLEAN}
ELEMENTS = ("graphml", "key", "default", "graph", "node", "edge", "hyperedge", "data")
REQUIRED_ATTRIBUTES = {"node": ("id",), "edge": ("source", "target")}
# These columns have a space in their headings, since properties may be called id, source and target.
NODE = "node id"
START = "edge source"
END = "edge target"


def read_graphml(path: Path) -> list[Layout]:
    return _layouts(path, *_parsed(path))


def layouts_of_networkx(place: Path, graph: Any) -> list[Layout]:
    """Return the nodes and edges of any graph of networkx. A node's id is its text, as it is in GraphML."""
    nodes_by_id: dict[str, object] = {}
    for node in graph:
        other = nodes_by_id.setdefault(str(node).strip(), node)
        if other is not node:
            raise InputError(place, None, f"the nodes {other!r} and {node!r} would have the same id")
    return _layouts(place, graph, {})


def _layouts(path: Path, graph: Any, types: dict[tuple[str, str], str]) -> list[Layout]:
    def table(owner: str, records: list[dict[str, Any]]) -> Table:
        defaults = graph.graph.get(f"{owner}_default", {})
        found = table_of_records(path, enumerate((defaults | record for record in records), 1))
        stated = {name: kind for (of, name), kind in types.items() if of in (owner, "all")}
        return replace(found, types={**found.types, **stated})

    if not len(graph):
        raise InputError(path, None, "its graph has no nodes")
    of_nodes = table("node", [{NODE: str(node), **_plain(data)} for node, data in graph.nodes(data=True)])
    if "labels" in of_nodes.columns and of_nodes.cells["labels"].str.startswith(":").any():
        of_nodes = with_labels(of_nodes, "labels")
    nodes = Records(of_nodes, (NODE,), whole_graph=True)
    records = [{START: str(start), END: str(end), **_plain(data)} for start, end, data in graph.edges(data=True)]
    of_edges = table("edge", records)
    relation = find_heading(SURE_RELATIONS + POSSIBLE_RELATIONS, of_edges.columns)
    edges = Edges(of_edges, START, END, relation, RELATED, nodes)
    nodes, edges = of_lightrag(nodes, edges) or (nodes, edges)
    return [nodes, edges] if graph.number_of_edges() else [nodes]


def _plain(properties: dict[object, object]) -> dict[str, object]:
    return {str(name): plain(value) for name, value in properties.items()}


def _parsed(path: Path) -> tuple[Any, dict[tuple[str, str], str]]:
    """Return the graph with every edge in the direction in which it is written, and every value as it is spelled.

    Also return the stated type of each property, by what it is for and its name.
    """
    import networkx

    try:
        root = ElementTree.fromstring("".join(text for _, text in plain_xml(path)))
    except ElementTree.ParseError as error:
        raise InputError(path, None, f"not XML: {error}") from None
    types = _prepare_for_networkx(path, root)
    graphs = root.findall(NAMESPACE + "graph")
    if len(graphs) != 1:
        raise InputError(path, None, "expected GraphML with exactly one <graph>")
    _flatten(graphs[0])
    try:
        with warnings.catch_warnings(action="ignore"):
            return networkx.parse_graphml(ElementTree.tostring(root, "unicode"), force_multigraph=True), types
    except (networkx.NetworkXError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(path, None, f"not GraphML that kgalign can read: {error}") from None


def _prepare_for_networkx(path: Path, root: ElementTree.Element) -> dict[tuple[str, str], str]:
    """Make every edge directed and every property a string, and return the types that the properties had."""
    types = {}
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag in ELEMENTS:
            element.tag = NAMESPACE + tag  # Many programs leave the namespace out, or misspell it.
        if tag == "key" and "yfiles.type" not in element.attrib:
            name = element.attrib.setdefault("attr.name", element.get("id", ""))
            if stated := TYPES.get(element.get("attr.type", "")):
                types[element.get("for", "all"), name] = stated
            element.set("attr.type", "string")
        elif tag == "graph":
            element.set("edgedefault", "directed")
        elif tag == "edge":
            element.attrib.pop("directed", None)
            element.attrib.pop("id", None)  # Edges of one id would replace each other.
        if any(name not in element.attrib for name in REQUIRED_ATTRIBUTES.get(tag, ())):
            raise InputError(path, None, f"not GraphML: a <{tag}> lacks its id, or its source or target")
    return types


def _flatten(graph: ElementTree.Element) -> None:
    """Move the nodes and edges of graphs within nodes to the top, as networkx would leave them out."""
    for owner in list(graph.iter()):
        for inner in owner.findall(NAMESPACE + "graph"):
            graph.extend(element for element in inner if element.tag in (NAMESPACE + "node", NAMESPACE + "edge"))
            owner.remove(inner)
            owner.attrib.pop("yfiles.foldertype", None)
