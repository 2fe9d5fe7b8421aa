"""What Neo4j holds of a dataset, in a form that owes nothing to its keys."""

NODES = """
MATCH (n:KgaEntity|KgaRelation {dataset: $name})
RETURN labels(n), n {.*, dataset: null, key: null, canon: null}, n.canon, n.key
"""
EDGES = """
MATCH (x:KgaEntity|KgaRelation {dataset: $name})-[edge]->(y)
RETURN type(edge), x.graph + ':' + x.id, y.graph + ':' + y.id, edge {.*, run: null, relation: null}
"""
VERSION = "MATCH (d:KgaDataset {dataset: $name}) RETURN d.version"
LINKS = ("SAME_AS", "OVERRULED_SAME_AS", "PREDICTED_SAME_AS")


def stored(cypher, name):
    """Return the nodes, their clusters under the known links, and the edges, each as sorted texts."""
    nodes = []
    clusters = {}
    for labels, properties, canon, key in cypher(NODES, name=name):
        properties.pop("ingested_canon", None)
        nodes.append(str((sorted(labels), sorted(properties.items()))))
        clusters.setdefault(("KgaEntity" in labels, canon), {})[key] = f"{properties['graph']}:{properties['id']}"
    assert all(canon == min(members) for (_, canon), members in clusters.items())
    edges = [
        str((kind, sorted(ends) if kind in LINKS else ends, sorted(properties.items())))
        for kind, *ends, properties in cypher(EDGES, name=name)
    ]
    return sorted(nodes), sorted(sorted(members.values()) for members in clusters.values()), sorted(edges)


def linked(cypher, name, kind="PREDICTED_SAME_AS"):
    """Return the pairs of GRAPH:ID that edges of this type join, each in sorted order."""
    return {tuple(sorted(ends)) for found, *ends, _ in cypher(EDGES, name=name) if found == kind}
