"""The layouts of public benchmarks, each described by a file in `loaders/`."""

import re
import tomllib
from itertools import combinations, permutations
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import pandas as pd
from pydantic import BaseModel

from kgalign.data.errors import InputError
from kgalign.io.assemble import FACT_COLUMNS, GraphParts, Part, Parts
from kgalign.io.tables.fixed import read_bare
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
    url: str  # of the folder
    sha256: dict[str, str]  # of each file in it


class Layout(BaseModel, extra="forbid"):
    title: str
    makers: str
    source: str
    licence: str
    ids: Literal["line", "column", "iri"]
    shared_relations: bool = False
    graphs: dict[str, str] = {}  # each graph's name, and how file names spell it; if empty, the files name the graphs
    files: Files
    downloads: dict[str, Download]

    def graphs_in(self, folder: Path) -> dict[str, str]:
        before, after = self.files.facts.split("{graph}")
        paths = (path.relative_to(folder).as_posix() for path in sorted(folder.glob(f"{before}*{after}")))
        found = [path.removeprefix(before).removesuffix(after) for path in paths]
        return (self.graphs or {name: name for name in found}) if found else {}


def layouts() -> list[Layout]:
    return [Layout(**tomllib.loads(path.read_text("utf-8"))) for path in sorted(shipped("loaders").glob("*.toml"))]


def name_of(iri: str) -> str:
    """The readable end of an IRI. It may hold a slash, as AC/DC does."""
    return unquote(re.sub(r"^.*?/(resource|property|ontology)/", "", iri)).replace("_", " ")


def read_benchmark(folder: Path, layout: Layout, encoding: str) -> Parts:
    spellings = layout.graphs_in(folder)

    def link_parts(patterns: list[str]) -> list[Part]:
        # A pattern that names no graphs is for the pair in the layout's own order.
        pairs = combinations(spellings, 2) if layout.graphs else permutations(spellings, 2)
        paths = [(folder / pattern.format(a=a, b=b), (a, b)) for a, b in pairs for pattern in patterns]
        parts = [Part(path, read_bare(path, pair, encoding, spare=1)) for path, pair in paths if path.exists()]
        if layout.ids == "line":
            return [Part(path, rows.apply(lambda ids: ids.str.removesuffix(".0"))) for path, rows in parts]
        return parts

    links, relation_links = link_parts(layout.files.links), link_parts(layout.files.relation_links)
    if not links:
        raise InputError(folder, None, f"has the {layout.title} layout, but no {layout.files.links[0]}")
    graphs = {name: _graph(folder, layout, spelling, encoding) for name, spelling in spellings.items()}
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


def _graph(folder: Path, layout: Layout, spelling: str, encoding: str) -> GraphParts:
    def path(pattern: str) -> Path:
        return folder / pattern.format(graph=spelling)

    def facts(pattern: str) -> Part:
        return Part(path(pattern), read_bare(path(pattern), FACT_COLUMNS, encoding))

    def listed(pattern: str) -> Part:
        rows = read_bare(path(pattern), ["iri"] if layout.ids == "line" else ["id", "iri"], encoding)
        ids = (rows.index - 1).astype("str") if layout.ids == "line" else rows["id"]
        return Part(path(pattern), pd.DataFrame({"id": ids, "name": rows["iri"].map(name_of)}, rows.index))

    files = layout.files
    graph = GraphParts(
        facts(files.facts),
        facts(files.validation_facts) if files.validation_facts else None,
        facts(files.test_facts) if files.test_facts else None,
        listed(files.entities) if files.entities else None,
        listed(files.relations) if files.relations else None,
        closed=True,
    )
    if layout.shared_relations and graph.relations:
        used = graph.relations.rows["id"].isin(pd.concat([fold.rows["relation"] for fold in graph.folds()]).unique())
        graph.relations = Part(graph.relations.path, graph.relations.rows[used])
    return graph


def _named_by_iri(path: Path, iris: pd.Series) -> Part:
    ids = iris.drop_duplicates(ignore_index=True)
    return Part(path, pd.DataFrame({"id": ids, "name": ids.map(name_of)}))
