"""The whole path on graphs that need no download."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kgalign.api import ingest as ingestion
from kgalign.api import pipeline
from kgalign.data.results import Figures
from kgalign.data.settings import Settings, Split
from kgalign.graphdb.server import Server
from kgalign.io.benchmarks.cldr import write_cldr

DATASET = "kgalign-demo"
# Each graph keeps a different 60% of the facts. The rest, and most links, are the answers.
SPLIT = Split(known_links=0.3, known_relation_links=0, split_facts=True)


@dataclass(frozen=True)
class Outcome:
    figures: Figures
    links: pd.DataFrame  # all that were written, best first, with a column `right`
    facts: pd.DataFrame


def run_demo(settings: Settings, server: Server) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        write_cldr(Path(folder))
        ingestion.ingest(folder, name=DATASET, split=SPLIT, replace=True, server=server)
    run = pipeline.train(DATASET, settings, server=server).id
    figures = pipeline.evaluate(DATASET, run=run, server=server)
    pipeline.writeback(DATASET, run=run, server=server)
    checks = (f"checked_{kind}" for kind in ("links", "facts"))
    return Outcome(figures, *(pipeline.query(check, {"dataset": DATASET}, server=server) for check in checks))
