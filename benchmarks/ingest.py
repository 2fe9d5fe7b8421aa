"""Time `kgalign ingest` beside bare Cypher that writes the same entities and training facts and counts the overlaps.

    python -m benchmarks.ingest DBP5L_FOLDER

Each side gets a new server of its own. Its first round meets a cold JVM, and the later ones a warm one. kgalign's time
is that of the whole command; the bare time leaves out starting Python and reading the files.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import neo4j

from benchmarks.environment import own_environment
from kgalign.data.clusters import connected_clusters
from kgalign.data.dataset import Dataset
from kgalign.data.settings import Split
from kgalign.data.splits import hold_out
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.statements import statement
from kgalign.io.assemble import assemble
from kgalign.io.folders.any_layout import read_folder

ROUNDS = 4
BATCH = 10_000
ENTITIES = """
UNWIND $rows AS row
CREATE (:KgaEntity {dataset: $dataset, key: row.key, graph: row.graph, id: row.id, name: row.name, canon: row.canon})
"""
FACTS = """
UNWIND $rows AS row
MATCH (s:KgaEntity {dataset: $dataset, key: row.s}), (o:KgaEntity {dataset: $dataset, key: row.o})
CREATE (s)-[:FACT {relation: row.r, name: row.name}]->(o)
"""
OVERLAPS = """
MATCH (s:KgaEntity {dataset: $dataset})-[f:FACT]->(o)
WITH s.canon AS s, o.canon AS o, collect(DISTINCT f.relation) AS relations
UNWIND relations AS a
UNWIND relations AS b
RETURN a, b, count(*) AS shared
"""


def bare(dataset: Dataset, local: LocalServer, name: str) -> float:
    """Return the seconds that bare Cypher takes to write the dataset and to count its overlaps."""
    canon = connected_clusters(len(dataset.entities), dataset.links)
    names = dataset.relations["name"].tolist()
    entities = dataset.entities.assign(key=dataset.entities.index, canon=canon).to_dict("records")
    facts = [{"s": s, "r": r, "o": o, "name": names[r]} for s, r, o in dataset.facts.tolist()]
    server = local.start().server
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password or "")) as driver:
        driver.execute_query(statement("schema/kga_entity"))
        start = time.monotonic()
        for cypher, rows in ((ENTITIES, entities), (FACTS, facts)):
            for first in range(0, len(rows), BATCH):
                driver.execute_query(cypher, dataset=name, rows=rows[first : first + BATCH])
        driver.execute_query(OVERLAPS, dataset=name)
        return time.monotonic() - start


def command(folder: Path, local: LocalServer, name: str) -> float:
    """Return the seconds that `kgalign ingest` takes."""
    environment = own_environment(KGALIGN_HOME=local.folder.parent)
    line = [sys.executable, "-m", "kgalign", "ingest", str(folder), "--name", name]
    start = time.monotonic()
    subprocess.run(line, env=environment, check=True, capture_output=True)
    return time.monotonic() - start


def cold_and_warm(side: Callable[[LocalServer, str], float]) -> tuple[float, float]:
    """Return the time of one side's first round on a new server, and the median of its later rounds."""
    with tempfile.TemporaryDirectory() as home:
        local = LocalServer(Path(home))
        try:
            local.start()
            cold, *warm = [side(local, f"round{number}") for number in range(ROUNDS)]
        finally:
            local.stop()
    return cold, median(warm)


def main(folder: Path) -> None:
    dataset = hold_out(assemble(read_folder(folder, "utf-8")), Split())
    theirs = cold_and_warm(lambda local, name: bare(dataset, local, name))
    ours = cold_and_warm(lambda local, name: command(folder, local, name))
    for state, own, other in zip(("cold", "warm"), ours, theirs, strict=True):
        print(f"{state}: kgalign ingest {own:.1f} s, bare Cypher {other:.1f} s, ratio {own / other:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
