"""Time the workbench's pages beside the command `explain`, on a table and on graphs, each at two sizes.

    python -m benchmarks.workbench path/to/shared [--home FOLDER] [--only NAME]

It starts a server of its own. Training on the large datasets takes most of an hour, and a FOLDER keeps that for
the next time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import kgalign
from benchmarks.environment import own_environment
from benchmarks.workbench.datasets import PAIRS, prepare
from benchmarks.workbench.visits import Visitor, page_times, serving
from kgalign.graphdb.local import LocalServer

ENTITIES = 15
EXPLAINED = 5
LINKED = """
MATCH (x:KgaEntity {dataset: $dataset})-[:PREDICTED_SAME_AS]->(y) WHERE x.key % 997 = 0 AND x.name <> ''
RETURN x.graph AS graph, x.id AS id, x.name AS name, y.graph AS other_graph, y.id AS other_id ORDER BY x.key, y.key
"""


def explain_seconds(home: Path, dataset: str, link: dict[str, str]) -> float:
    ends = [f"{link['graph']}:{link['id']}", f"{link['other_graph']}:{link['other_id']}"]
    command = [sys.executable, "-m", "kgalign", "explain", dataset, *ends]
    started = time.monotonic()
    subprocess.run(command, env=own_environment(KGALIGN_HOME=home), stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def measure(home: Path, dataset: str, server: kgalign.Server) -> dict[str, float]:
    """Return the median seconds of `explain` and of each page."""
    linked = kgalign.query(LINKED, {"dataset": dataset}, server=server).drop_duplicates("id")
    links = linked.sample(min(ENTITIES, len(linked)), random_state=0).to_dict("records")
    explained = median(explain_seconds(home, dataset, link) for link in links[:EXPLAINED])
    with serving(home) as address:
        return {"`explain`": explained} | page_times(Visitor(address, dataset), links)


def print_table(small: str, times: dict[str, float], tenfold: dict[str, float]) -> None:
    print(f"\n| {small} | ms | Times as fast as `explain` | ms at ten times the size | Growth |\n|---|---|---|---|---|")
    for page, seconds in times.items():
        cells = [f"{1000 * seconds:,.0f}", f"{times['`explain`'] / seconds:.1f}", f"{1000 * tenfold[page]:,.0f}"]
        print(f"| {page} | {' | '.join(cells)} | {tenfold[page] / seconds:.1f} |", flush=True)


def main(shared: Path, home: Path | None, only: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = home or Path(scratch)
        # The runs are saved in the home that the environment names.
        os.environ["KGALIGN_HOME"] = str(home)
        local = LocalServer(home)
        was_running = local.status() is not None
        server = local.start().server
        try:
            for small, large in PAIRS.items():
                if only in (None, small):
                    for dataset in (small, large):
                        prepare(dataset, shared, server)
                    print_table(small, measure(home, small, server), measure(home, large, server))
        finally:
            if not was_running:
                local.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--only", choices=PAIRS)
    main(**vars(parser.parse_args()))
