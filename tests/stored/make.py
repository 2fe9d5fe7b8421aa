"""Keep what the installed release stores, for later releases to open.

    python tests/stored/make.py NEW_FOLDER [NAME=SETTINGS ...]

Each further argument adds the run `run-NAME`, with its settings given as JSON. The run `run` is written back.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from helpers import SMALL_MODEL, tsv, write_files
from shops import a, b, shops

import kgalign

NAME = "stored"
NODES = "MATCH (n {dataset: $name}) RETURN elementId(n), labels(n), properties(n)"
EDGES = "MATCH (x {dataset: $name})-[p]->(y) RETURN elementId(x), type(p), elementId(y), properties(p)"
QUERIES = [
    *(("entity", "a", a(n), "b") for n in (5, 6, 21)),
    ("object", "b", b(12), "maker"),
    ("relation", "a", "like", "b"),
]


def decide(number, decision):
    with kgalign.review(NAME, by="test") as review:
        review.decide(a(number), b(number), decision)


def main(folder, settings_by_run):
    with tempfile.TemporaryDirectory() as files:
        kgalign.ingest(write_files(Path(files), shops()), name=NAME, split=kgalign.Split(known_links=0.8))
    decide(20, "reject")
    decide(21, "accept")
    kgalign.export(NAME, folder / "export")
    (folder / "export" / "graph.dgl").unlink(missing_ok=True)
    for run, settings in settings_by_run.items():
        kgalign.train(NAME, kgalign.Settings(dimensions=4, **settings), output=folder / run)

    # No run has learned from this decision.
    decide(22, "reject")
    for run in settings_by_run:
        kgalign.export_links(NAME, folder / f"{run}.links.parquet", "parquet", run=folder / run)
    kgalign.writeback(NAME, run=folder / "run")
    write_files(folder, {"queries.tsv": tsv("task graph id argument", QUERIES)})
    answers = kgalign.predict(NAME, folder / "queries.tsv", top=1, run=folder / "run")
    answers.to_json(folder / "answers.json", orient="records")
    statements = {"nodes": NODES, "edges": EDGES}
    dump = {kind: kgalign.query(text, {"name": NAME}).to_numpy().tolist() for kind, text in statements.items()}
    (folder / "database.json").write_text(json.dumps(dump, default=str), "utf-8")
    kgalign.drop(NAME)


if __name__ == "__main__":
    further = dict(argument.split("=", 1) for argument in sys.argv[2:])
    runs = {"run": {"text_model": SMALL_MODEL}} | {f"run-{name}": json.loads(text) for name, text in further.items()}
    main(Path(sys.argv[1]), runs)
