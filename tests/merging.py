"""Merged graphs of small files under links that a test gives, with no database and no training."""

import pandas as pd
from helpers import write_files

from kgalign import Settings
from kgalign.data.clusters import connected_clusters
from kgalign.data.merged import no_history
from kgalign.data.results import Predictions
from kgalign.data.source import Source
from kgalign.io.assemble import assemble
from kgalign.io.sources.graphs import Sources as Files
from kgalign.io.sources.graphs import read_sources
from kgalign.results.merge import Choices, Sources, merge_graphs
from kgalign.store.run import Manifest, Run


def sources_of(folder, files, method="joint", learned=(), rules=()):
    """Each file is called GRAPH/NAME, and the graphs are in the order of their first files."""
    write_files(folder, files)
    graphs = list(dict.fromkeys(name.split("/")[0] for name in files))
    given = {graph: Files([folder / name for name in files if name.startswith(f"{graph}/")]) for graph in graphs}
    dataset = assemble(read_sources(given, {}, "utf-8"))
    manifest = Manifest(
        source=Source(name="test", uid="0", fingerprint=""),
        settings=Settings(method=method),
        figures={"learned": {"fields": list(learned)}},
    )
    entities = dataset.entities.assign(canon=connected_clusters(len(dataset.entities), dataset.links))
    relations = dataset.relations.assign(canon=range(len(dataset.relations)))
    run = Run(manifest, entities, relations, dataset.facts, {})
    return Sources(run, graphs, dataset.attributes, dataset.details, rules)


def merged(sources, links=(), relation_links=(), facts=(), history=None, choose=None, rename=None, prefixes=()):
    """Each link is a pair of GRAPH:ID, and each predicted fact a triple of them."""
    entity, relation = (
        dict(zip(table["graph"] + ":" + table["id"], table.index, strict=True))
        for table in (sources.run.entities, sources.run.relations)
    )

    def scored(rows, columns):
        table = pd.DataFrame(rows, columns=columns, dtype="int64")
        return table.assign(score=0.9, confidence=0.9, evidence="because")

    predictions = Predictions(
        scored([(entity[x], entity[y]) for x, y in links], ["start", "end"]),
        scored([(relation[x], relation[y]) for x, y in relation_links], ["start", "end"]),
        scored([(entity[s], relation[r], entity[o]) for s, r, o in facts], ["start", "relation", "end"]),
        scored([], ["start", "end"]),
    )
    history = no_history() if history is None else history
    return merge_graphs(sources, predictions, history, Choices(choose or {}, sources.graphs), rename or {}, prefixes)


def id_of(result, source):
    walk = result.crosswalk[result.crosswalk["kind"] == "entity"]
    return walk["class"][walk["graph"] + ":" + walk["id"] == source].item()


def node_of(result, source):
    return result.graph.nodes.set_index("id")["properties"][id_of(result, source)]
