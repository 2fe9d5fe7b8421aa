import pytest
import torch
from worlds import world

from kgalign.compute import graph as graph_module
from kgalign.compute.graph import HAS_DGL, KnowledgeGraph, save_dgl


@pytest.mark.parametrize("has_dgl", sorted({False, HAS_DGL}))
def test_dgl_and_its_stand_in_give_the_facts_subgraphs_and_clusters_of_the_tables(monkeypatch, has_dgl):
    monkeypatch.setattr(graph_module, "HAS_DGL", has_dgl)
    tables = world(20).graph
    graph = KnowledgeGraph.of(tables)
    assert type(graph.dgl).__name__ == ("DGLGraph" if has_dgl else "PlainGraph")
    assert graph.facts.tolist() == tables.facts.tolist()
    assert graph.entity_graphs.tolist() == [0] * 16 + [1] * 16

    for edges in ([5, 0, 3], []):
        part = graph.with_edges(torch.tensor(edges, dtype=torch.long))
        assert part.facts.tolist() == tables.facts[edges].tolist()
        assert (part.entity_count, part.fact_count) == (32, len(edges))
        assert part.entity_clusters.tolist() == tables.entities["canon"].tolist()

    merged = graph.with_clusters(torch.arange(32) % 16, torch.arange(12) % 6)
    assert merged.clustered_facts().tolist() == (tables.facts % [16, 6, 16]).tolist()
    assert graph.entity_clusters.tolist() == tables.entities["canon"].tolist()


@pytest.mark.skipif(not HAS_DGL, reason="DGL has no wheels for this Python")
def test_the_exported_graph_has_the_documented_node_and_edge_data(tmp_path):
    tables = world(20).graph
    save_dgl(tables, tmp_path / "graph.dgl")
    from dgl import load_graphs

    (graph,), _ = load_graphs(str(tmp_path / "graph.dgl"))
    assert (sorted(graph.ndata), list(graph.edata)) == (["canon", "graph"], ["relation"])
    subjects, objects = graph.edges()
    assert torch.stack([subjects, graph.edata["relation"], objects], 1).tolist() == tables.facts.tolist()
