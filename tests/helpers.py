"""Graphs to test on."""

import random
import shutil
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from babel import Locale

import kgalign
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import TrainingGraph
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.data.vocabulary import TYPE
from kgalign.graphdb import catalogue
from kgalign.graphdb.database import connect
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder
from kgalign.store.run import runs_folder

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUICK = Settings(text=False, dimensions=16, max_epochs=3, device="cpu")

TINY = {
    "en/facts.tsv": "subject\trelation\tobject\nparis\tcapital\tfrance\nlyon\tin\tfrance\n",
    "en/entities.tsv": "id\tname\nparis\tParis\nlyon\tLyon\nfrance\tFrance\nalone\t\n",
    "en/relations.tsv": "id\tname\ncapital\tcapital of\n",
    "en/attributes.tsv": "id\tattribute\tvalue\nparis\tcode\t007\nparis\tfounded\t52 BC\n",
    "fr/facts.tsv": "subject\trelation\tobject\n1\tr\t2\n",
    "fr/entities.tsv": "id\tname\n1\tLutèce\n2\tFrance\n",
    "links/en-fr.tsv": "en\tfr\nparis\t1\nfrance\t2\n",
    "relation-links/en-fr.tsv": "en\tfr\ncapital\tr\n",
}


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def ingest_with_run(name, files, run, server):
    """Load the files, and give the dataset a run that was trained on them, as if by its own training."""
    kgalign.ingest(files, name=name, server=server)
    with connect(server) as database:
        shutil.copytree(run, runs_folder(catalogue.require(database, name).source) / run.name)


def read(folder, encoding="utf-8"):
    return assemble(read_folder(folder, encoding))


def tsv(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def twins(seed=0, size=120):
    """Two graphs with the same random facts and every link. `seed` changes only the ids and the rows' order."""
    world, rng = random.Random(0), random.Random(seed)
    facts = sorted({(s, r, world.randrange(size)) for s, r, _ in product(range(size), range(4), range(2))})
    words = sorted(set(Locale("en").territories.values()))[:size]
    files, ids = {}, {}
    for graph, spelling in (("a", "{}"), ("b", "the land of {}")):
        e = ids[graph, "e"] = [f"e{n}" for n in rng.sample(range(10**4), size)]
        r = ids[graph, "r"] = [f"r{n}" for n in rng.sample(range(10**4), 4)]
        rows = rng.sample([(e[s], r[p], e[o]) for s, p, o in facts], len(facts))
        files[f"{graph}/facts.tsv"] = tsv("subject relation object", rows)
        files[f"{graph}/entities.tsv"] = tsv("id name", sorted(zip(e, map(spelling.format, words), strict=True)))
    files["links/a-b.tsv"] = tsv("a b", zip(ids["a", "e"], ids["b", "e"], strict=True))
    files["relation-links/a-b.tsv"] = tsv("a b", zip(ids["a", "r"], ids["b", "r"], strict=True))
    return files


def overlaps_by_sets(dataset):
    """AlignKGC's eq. 3-9, as the paper writes them."""
    canon, graphs = connected_clusters(len(dataset.entities), dataset.links), dataset.relations["graph"]
    signatures = defaultdict(set)
    for s, r, o in dataset.facts.tolist():
        signatures[r].add((canon[s], canon[o]))
    rows = [
        (a, b, len(x & y), len(x & y) / len(x | y), len(x & y) / len(x), min(len(x & y) / len(x), len(x & y) / len(y)))
        for (a, x), (b, y) in product(sorted(signatures.items()), repeat=2)
        if graphs[a] != graphs[b] and x & y
    ]
    table = pd.DataFrame(rows, columns=["left", "right", "shared", "jaccard", "implies", "equivalence"], dtype=float)
    return table.astype(dict.fromkeys(["left", "right", "shared"], "int64"))


def training_graph(dataset):
    """For tests of learning alone, which need no database."""
    entities, relations = (
        table.assign(canon=connected_clusters(len(table), links))
        for table, links in ((dataset.entities, dataset.links), (dataset.relations, dataset.relation_links))
    )
    source = Source(name="test", uid="0", fingerprint=dataset.fingerprint())
    return TrainingGraph(source, entities, relations, dataset.facts, dataset.attributes, overlaps_by_sets(dataset))


def same_tensors(one, other):
    return one.tensors.keys() == other.tensors.keys() and all(
        np.array_equal(array, other.tensors[name]) for name, array in one.tensors.items()
    )


def names_of(dataset, graph="a"):
    own = dataset.entities[dataset.entities["graph"] == graph]
    return dict(zip(own["id"], own["name"], strict=True))


def facts_of(dataset):
    entity, relation = dataset.entities["id"], dataset.relations["id"]
    return {(entity[s], relation[r], entity[o]) for s, r, o in dataset.facts}


def values_of(dataset):
    return {(dataset.entities["id"][row], *rest) for row, *rest in dataset.attributes.itertuples(index=False)}


def links_of(dataset):
    return {tuple(dataset.entities["id"][pair]) for pair in dataset.links}


def types_of(dataset):
    return {(key, value) for key, attribute, value in values_of(dataset) if attribute == TYPE}


def value_types_of(dataset):
    return {(of, attribute): kind for _, of, attribute, kind in dataset.details.value_types.itertuples(index=False)}


def edge_properties_of(dataset):
    entity, rows = dataset.entities["id"], dataset.details.fact_properties.itertuples(index=False)
    return {(entity[s], entity[o], *rest) for s, _, o, *rest in rows}
