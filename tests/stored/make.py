"""Keep what the installed release stores, for later ones to open: python tests/stored/make.py NEW_FOLDER"""

import json
import shutil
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

folder = Path(sys.argv[1])
with tempfile.TemporaryDirectory() as files:
    kgalign.ingest(write_files(Path(files), shops()), name=NAME, split=kgalign.Split(known_links=0.8))
if hasattr(kgalign, "review"):
    with kgalign.review(NAME, by="test") as review:
        review.decide(a(20), b(20), "reject")
        review.decide(a(21), b(21), "accept")
kgalign.export(NAME, folder / "export")
(folder / "export" / "graph.dgl").unlink(missing_ok=True)
shutil.copytree(kgalign.train(NAME, kgalign.Settings(text_model=SMALL_MODEL, dimensions=4)).folder, folder / "run")
kgalign.writeback(NAME)
rows = [("entity", "a", a(n), "b") for n in (5, 6, 21)] + [
    ("object", "b", b(12), "maker"),
    ("relation", "a", "like", "b"),
]
write_files(folder, {"queries.tsv": tsv("task graph id argument", rows)})
kgalign.predict(NAME, folder / "queries.tsv", top=1).to_json(folder / "answers.json", orient="records")
dump = {
    kind: kgalign.query(text, {"name": NAME}).to_numpy().tolist() for kind, text in (("nodes", NODES), ("edges", EDGES))
}
(folder / "database.json").write_text(json.dumps(dump, default=str), "utf-8")
kgalign.drop(NAME)
