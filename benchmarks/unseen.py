"""Withhold a tenth of the entities from training, match them with the saved run, and compare with training on all.

    python -m benchmarks.unseen path/to/shared [TASK ...]

Of two tables, a tenth of the right one's rows are withheld, and no link is known. Of two graphs, a tenth of all
entities are withheld with their facts, from among those with no known link. Both arms are scored on the links that have
a withheld end. The reference of two graphs is partial, so a claim is scored there only if it mentions one of the ends.
"""

import argparse
import tempfile
import time
from itertools import chain
from pathlib import Path
from secrets import token_hex

import numpy as np
import pandas as pd

import kgalign
from benchmarks.withholding import updated, withhold
from kgalign.data.dataset import TrainingGraph
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import Server
from kgalign.results.links import predicted_links
from kgalign.store.export import read_export
from kgalign.store.run import Run
from kgalign.training import methods

# Each task has its folder, and the number of different tenths that are withheld in turn. One tenth of a small task has
# so few links that a single one moves F1 by half a point.
TASKS = {"abt-buy": ("records/abt-buy", 10), "febrl4": ("records/febrl4", 2), "ja_en": ("dbp15k/ja_en", 1)}
HELD_OUT_LINKS = """
MATCH (x:KgaEntity {dataset: $name})-[:HELD_OUT_SAME_AS]->(y) RETURN x.graph + ':' + x.id, y.graph + ':' + y.id
"""

Links = set[frozenset[str]]
"""Each link is the two entities as GRAPH:ID."""


def load_task(folder: Path, server: Server) -> tuple[TrainingGraph, Links]:
    """Return what training may see of a task, and the true links that it must find."""
    name = f"benchmark-{token_hex(4)}"
    is_tables = any(folder.glob("truth.tsv*"))
    if is_tables:
        tables = {graph: next(folder.glob(f"{graph}.csv*")) for graph in ("left", "right")}
        kgalign.ingest(name=name, graphs=tables, server=server)
        truth = pd.read_csv(next(folder.glob("truth.tsv*")), sep="\t", dtype=str)
        truth = pd.DataFrame({graph: f"{graph}:" + truth[graph] for graph in tables})
    else:
        kgalign.ingest(folder, name=name, server=server)
        truth = kgalign.query(HELD_OUT_LINKS, {"name": name}, server=server)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            kgalign.export(name, Path(scratch, "export"), server=server)
            return read_export(Path(scratch, "export")), set(map(frozenset, truth.to_numpy()))
    finally:
        kgalign.drop(name, server=server)


def choose_tenth(graph: TrainingGraph, is_tables: bool, number: int) -> np.ndarray:
    """Return whether each entity is in this tenth. No two tenths share an entity."""
    entities = graph.entities
    population = entities[entities["graph"] == "right"] if is_tables else entities
    eligible = np.random.default_rng(0).permutation(population.index[~population.duplicated("canon", keep=False)])
    size = len(population) // 10
    return np.isin(entities.index, eligible[number * size : (number + 1) * size])


def links_of(run: Run) -> Links:
    ends = predicted_links(run)["entity"][["start", "end"]].to_numpy()
    return set(map(frozenset, labels(run.entities)[ends]))


def links_of_matching(graph: TrainingGraph, is_withheld: np.ndarray) -> tuple[Links, float]:
    """Return the links after an update has added the entities that a run never saw, and the seconds that it takes."""
    rest, changes = withhold(graph, is_withheld)
    run = methods.train(rest, None, kgalign.Settings())
    started = time.monotonic()
    return links_of(updated(run, changes)), time.monotonic() - started


def labels(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(table["graph"] + ":" + table["id"])


def count_right(claimed: Links, truth: Links, withheld: set[str], scored: set[str]) -> tuple[int, int]:
    """Return the numerator and the denominator of F1, among the links with a withheld end."""
    claimed = {link for link in claimed if link & withheld and link & scored}
    truth = {link for link in truth if link & withheld}
    return 2 * len(claimed & truth), len(claimed) + len(truth)


def measure(folder: Path, tenths: int, server: Server) -> pd.DataFrame:
    """Return a row of counts for each tenth."""
    graph, truth = load_task(folder, server)
    is_tables = not len(graph.facts)
    scored = set(labels(graph.entities)) if is_tables else set[str]().union(*truth)
    trained_links = links_of(methods.train(graph, None, kgalign.Settings()))
    rows = []
    for number in range(tenths):
        is_withheld = choose_tenth(graph, is_tables, number)
        withheld = set(labels(graph.entities[is_withheld]))
        matched_links, seconds = links_of_matching(graph, is_withheld)
        counts = (count_right(links, truth, withheld, scored) for links in (trained_links, matched_links))
        rows.append((len(withheld), seconds, *chain(*counts)))
    return pd.DataFrame(rows, columns=["size", "seconds", "trained", "of trained", "matched", "of matched"])


def main(shared: Path, tasks: list[str]) -> None:
    server = LocalServer().start().server
    print("| Task | Withheld | F1, trained on all | F1, matched later | Greatest loss in a tenth | Seconds to match |")
    print("|---|---|---|---|---|---|")
    for task in tasks:
        folder, tenths = TASKS[task]
        counts = measure(shared / "data" / folder, tenths, server)
        trained, matched = (100 * counts[arm].sum() / counts[f"of {arm}"].sum() for arm in ("trained", "matched"))
        losses = 100 * (counts["trained"] / counts["of trained"] - counts["matched"] / counts["of matched"])
        figures = f"{trained:.1f} | {matched:.1f} | {losses.max():.1f} | {counts['seconds'].mean():.0f}"
        print(f"| {task} | {tenths} × {counts['size'][0]:,} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), help=f"of {', '.join(TASKS)}; by default all")
    main(**vars(parser.parse_args()))
