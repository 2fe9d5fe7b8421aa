"""The benchmark's datasets: a table and some graphs, each at its real size and at ten times that."""

import tempfile
from pathlib import Path

import kgalign
from benchmarks.generate import Sizes, generate
from benchmarks.second_day.people import read_people

TENFOLD_DBP5L = Sizes(graphs=5, entities=113_000, facts=277_000, relations=900)
UPDATED_ROWS = 100
PAIRS = {"historical-50k": "historical-50k, ten times", "DBP5L": "DBP5L's size, ten times"}


def prepare(name: str, shared: Path, server: kgalign.Server) -> None:
    """Bring the server to hold one of the datasets in PAIRS, written back. A table is also updated, to have changes."""
    _, runs = kgalign.datasets(server=server)
    runs = runs[runs["dataset"] == name]
    if not runs["written back"].any():
        _build(name, shared, server)
    if name.startswith("historical") and not runs["from update"].any():
        copies = read_people(shared).head(UPDATED_ROWS)
        kgalign.update(name, {"people": copies.assign(id=copies["id"] + "-copy")}, server=server)


def _build(name: str, shared: Path, server: kgalign.Server) -> None:
    settings = kgalign.Settings()
    if name == "DBP5L":
        kgalign.ingest(shared / "data" / "dbp5l", name=name, server=server)
    elif name == PAIRS["DBP5L"]:
        settings = kgalign.Settings(text_model="ngrams")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "graphs"
            generate(folder, TENFOLD_DBP5L)
            kgalign.ingest(folder, name=name, split=kgalign.Split(known_links=0.3), server=server)
    else:
        people = read_people(shared, 1 if name in PAIRS else 10)
        kgalign.ingest(name=name, graphs={"people": people}, server=server)
    kgalign.train(name, settings, server=server)
    kgalign.writeback(name, server=server)
