"""The layouts of public benchmarks, each described by a file in `loaders/`."""

import re
import tomllib
from itertools import combinations, permutations, product
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import pandas as pd
from pydantic import BaseModel

from kgalign.data.errors import InputError
from kgalign.io.ids import without_point_zero
from kgalign.io.parts import FACT_COLUMNS, GraphParts, Part, Parts
from kgalign.io.tables.fixed import read_headerless
from kgalign.store.files import shipped


class Files(BaseModel, extra="forbid"):
    """Paths within the folder. `{graph}` stands for a graph, and `{a}` and `{b}` for the two that a file links."""

    facts: str
    validation_facts: str | None = None
    test_facts: str | None = None
    entities: str | None = None
    relations: str | None = None
    links: list[str]
    relation_links: list[str] = []


class Download(BaseModel, extra="forbid"):
    """The URL of a benchmark's folder, and the checksum of each file in it."""

    url: str
    sha256: dict[str, str]


class Layout(BaseModel, extra="forbid"):
    """How one benchmark lays out its files, and who made it."""

    title: str
    makers: str
    source: str
    licence: str
    ids: Literal["line", "column", "iri"]
    """Whether an id is the number of a line in a list of IRIs, stands in a column beside its IRI, or is the IRI."""
    shared_relations: bool = False
    """Whether all graphs draw on one list of relations, so that the same id in two graphs is a link."""
    graphs: dict[str, str] = {}
    """Each graph's name, and how file names spell it. If this is empty, the files name the graphs."""
    files: Files
    downloads: dict[str, Download]

    def graphs_in(self, folder: Path) -> dict[str, str]:
        """Return each graph's name and its spelling in file names, or nothing if the folder has another layout."""
        before, after = self.files.facts.split("{graph}")
        paths = (path.relative_to(folder).as_posix() for path in sorted(folder.glob(f"{before}*{after}")))
        found = [path.removeprefix(before).removesuffix(after) for path in paths]
        if not found:
            return {}
        return self.graphs or {name: name for name in found}


def layouts() -> list[Layout]:
    return [Layout(**tomllib.loads(path.read_text("utf-8"))) for path in sorted(shipped("loaders").glob("*.toml"))]


def _name_in_iri(iri: str) -> str:
    """Return the readable end of an IRI. It may hold a slash, as AC/DC does."""
    return unquote(re.sub(r"^.*?/(resource|property|ontology)/", "", iri)).replace("_", " ")


def read_benchmark(folder: Path, layout: Layout, encoding: str) -> Parts:
    spellings = layout.graphs_in(folder)
    links = _read_links(folder, layout, layout.files.links, encoding)
    relation_links = _read_links(folder, layout, layout.files.relation_links, encoding)
    if not links:
        raise InputError(folder, None, f"has the {layout.title} layout, but no {layout.files.links[0]}")
    graphs = {name: _read_graph(folder, layout, spelling, encoding) for name, spelling in spellings.items()}
    if layout.ids == "iri":
        for name, graph in graphs.items():
            ends = [graph.facts.rows["subject"], graph.facts.rows["object"], *(part.rows[name] for part in links)]
            graph.entities = _named_by_iri(graph.facts.path, pd.concat(ends))
            graph.relations = _named_by_iri(graph.facts.path, graph.facts.rows["relation"])
    if layout.shared_relations:
        used = {name: set(graph.relations.rows["id"]) for name, graph in graphs.items() if graph.relations}
        for a, b in combinations(used, 2):
            common = sorted(used[a] & used[b])
            relation_links.append(Part(folder, pd.DataFrame({a: common, b: common}, dtype="str")))
    return Parts(graphs, links, relation_links, benchmark=True)


def _read_links(folder: Path, layout: Layout, patterns: list[str], encoding: str) -> list[Part]:
    """Read each file that one of the patterns names for a pair of graphs."""
    graphs = layout.graphs_in(folder)
    # A pattern that names no graphs is for the pair in the layout's own order.
    pairs = combinations(graphs, 2) if layout.graphs else permutations(graphs, 2)
    parts = []
    for (a, b), pattern in product(pairs, patterns):
        path = folder / pattern.format(a=a, b=b)
        if path.exists():
            rows = read_headerless(path, (a, b), encoding, spare=1)
            parts.append(Part(path, rows.apply(without_point_zero) if layout.ids == "line" else rows))
    return parts


def _read_graph(folder: Path, layout: Layout, spelling: str, encoding: str) -> GraphParts:
    def path(pattern: str) -> Path:
        return folder / pattern.format(graph=spelling)

    def facts(pattern: str) -> Part:
        return Part(path(pattern), read_headerless(path(pattern), FACT_COLUMNS, encoding))

    def listed(pattern: str) -> Part:
        rows = read_headerless(path(pattern), ["iri"] if layout.ids == "line" else ["id", "iri"], encoding)
        ids = (rows.index - 1).astype("str") if layout.ids == "line" else rows["id"]
        return Part(path(pattern), pd.DataFrame({"id": ids, "name": rows["iri"].map(_name_in_iri)}, rows.index))

    files = layout.files
    graph = GraphParts(
        facts(files.facts),
        facts(files.validation_facts) if files.validation_facts else None,
        facts(files.test_facts) if files.test_facts else None,
        listed(files.entities) if files.entities else None,
        listed(files.relations) if files.relations else None,
        lists_every_id=True,
    )
    if layout.shared_relations and graph.relations:
        used = graph.relations.rows["id"].isin(pd.concat([fold.rows["relation"] for fold in graph.folds()]).unique())
        graph.relations = Part(graph.relations.path, graph.relations.rows[used])
    return graph


def _named_by_iri(path: Path, iris: pd.Series) -> Part:
    ids = iris.drop_duplicates(ignore_index=True)
    return Part(path, pd.DataFrame({"id": ids, "name": ids.map(_name_in_iri)}))
