"""The whole path from files to predicted edges, on graphs that need no download."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kgalign.api.datasets import query
from kgalign.api.evaluation import evaluate
from kgalign.api.ingest import ingest
from kgalign.api.results import writeback
from kgalign.api.training import train
from kgalign.data.results import Figures
from kgalign.data.settings import Settings, Split
from kgalign.graphdb.server import Server
from kgalign.io.benchmarks.cldr import write_cldr

DATASET = "kgalign-demo"
# Each graph keeps a different 60% of the facts. The rest, and most links, are the answers.
SPLIT = Split(known_links=0.3, known_relation_links=0, split_facts=True)


@dataclass(frozen=True)
class Outcome:
    """The demo's figures, and the links and facts that it wrote, best first, with a column `right`."""

    figures: Figures
    links: pd.DataFrame
    facts: pd.DataFrame


def run_demo(settings: Settings, server: Server) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        write_cldr(Path(folder))
        ingest(folder, name=DATASET, split=SPLIT, replace=True, server=server)
    run = train(DATASET, settings, server=server).id
    figures = evaluate(DATASET, run=run, server=server)
    writeback(DATASET, run=run, server=server)
    links = query("checked_links", {"dataset": DATASET}, server=server)
    facts = query("checked_facts", {"dataset": DATASET}, server=server)
    return Outcome(figures, links, facts)
