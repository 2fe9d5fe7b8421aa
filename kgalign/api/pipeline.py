"""The API from training to writeback. Each function is one command; `access` says which server it uses."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from kgalign.api.naming import dataset_or_export
from kgalign.api.opening import AnyPath, connected, opened
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Figures, Trained, Written
from kgalign.data.settings import Settings
from kgalign.data.source import check_name
from kgalign.graphdb.server import Server
from kgalign.store import export as exports
from kgalign.store import files
from kgalign.store import run as runs
from kgalign.store.claim import Claim
from kgalign.training.capacity import Size, require_room

Key = TypeVar("Key")


def datasets(*, server: Server | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The server's datasets, and their runs in this home."""
    from kgalign.graphdb import catalogue

    with connected(server) as database:
        found = catalogue.listing(database)
        for name in catalogue.with_leftovers(database):
            log.warning(
                "An ingest or drop of %s has not finished. If it was killed, repeat it to remove what it left", name
            )
    listed = [(own.name, own.graphs, own.entities, own.relations, own.facts) for own, _ in found]
    trained = [
        (own.name, run.id, run.settings.method, run.source.fingerprint == own.fingerprint, run.id == written)
        for own, written in found
        for run in runs.list_runs(own.source)
    ]
    return (
        pd.DataFrame(listed, columns=["dataset", "graphs", "entities", "relations", "facts"], dtype=object),
        pd.DataFrame(trained, columns=["dataset", "run", "method", "on present data", "written back"], dtype=object),
    )


def train(
    dataset: AnyPath,
    settings: Settings | None = None,
    *,
    corpus: Mapping[str, AnyPath] | None = None,
    lexicon: Mapping[tuple[str, str], AnyPath] | None = None,
    word_vectors: Mapping[str, AnyPath] | None = None,
    encoding: str = "utf-8",
    output: AnyPath | None = None,
    server: Server | None = None,
) -> Trained:
    """Train on a dataset, or on an export's folder with no database. The run is saved at home, or in `output`.

    A Path or `./NAME` always means a folder, and `dataset:NAME` a dataset.
    `corpus` and `word_vectors` name a file for each graph, and `lexicon` one for each pair of graphs.
    An interrupted training resumes. Under torchrun, rank 0 saves the run, and every rank returns it.
    """
    from kgalign.io.corpora.loading import TextFiles, read_texts

    chosen, text_files = settings or Settings(), TextFiles(_paths(corpus), _paths(lexicon), _paths(word_vectors))
    text_files.check(chosen)
    destination = None if output is None else Path(output)

    def read(claim: Claim) -> TrainingGraph:
        given = dataset_or_export(dataset, server)
        if isinstance(given, Path):
            graph = exports.read_export(given)
            # From one folder to another, a training does not depend on the dataset.
            if destination is None:
                claim.stake(graph.source)
            require_room(Size.of(graph), chosen, destination or files.home())
            return graph
        from kgalign.graphdb import catalogue, reading, sizes

        with connected(server) as database:
            header = catalogue.require(database, given)
            claim.stake(header.source)
            require_room(sizes.size(database, header), chosen, destination or files.home())
            return reading.training_graph(database, header)

    def work() -> Trained:
        if destination is not None:
            files.require_vacant(destination)
        with Claim() as claim:
            graph = read(claim)
            texts = read_texts(text_files, graph.entities, encoding) if chosen.reads_text and corpus else None
            from kgalign.training import methods
            from kgalign.training.resuming import checkpoint_in

            checkpoints = runs.runs_folder(graph.source) / runs.CHECKPOINTS
            with checkpoint_in(checkpoints, graph, texts, chosen, claim) as checkpoint:
                run = methods.train(graph, texts, chosen, checkpoint)
                folder = claim.save(run, destination)
        return Trained(run.manifest.id, folder, run.manifest.figures)

    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return work()
    from kgalign.compute.distributed import led

    return led(work, chosen.device)


def evaluate(
    dataset: str, *, run: AnyPath | None = None, detailed: bool = False, server: Server | None = None
) -> Figures:
    """Percentages by task and group on what was held out at ingest. `detailed` adds finer groups.

    For a task with nothing held out, `slice` has the figures on the facts or known links that training set aside.
    """
    from kgalign.graphdb import catalogue, reading

    with connected(server) as database:
        header = catalogue.require(database, dataset)
        found = runs.find_run(header.source, run)
        held_out = reading.held_out(database, header)
    from kgalign.results import evaluation

    figures: Figures = {"run": found.manifest.id, "method": found.manifest.settings.method}
    if curve := found.manifest.figures.get("validation_mrr"):
        figures["validation"] = {"mrr": round(curve[-1], 2), "n": found.manifest.figures["validation_facts"]}
    if mentions := found.manifest.figures.get("mentions"):
        figures["mentions"] = mentions
    rows = (table["key"].to_numpy().argsort() for table in (found.entities, found.relations))
    figures |= evaluation.evaluate(found, held_out.renumbered(*rows), detailed)
    sliced = {task: own for task, own in found.manifest.figures.get("slice", {}).items() if task not in figures}
    return figures | ({"slice": sliced} if sliced else {})


def predict(
    dataset: AnyPath,
    queries: AnyPath,
    *,
    top: int = 10,
    run: AnyPath | None = None,
    encoding: str = "utf-8",
    server: Server | None = None,
) -> pd.DataFrame:
    """The `top` candidates for each query of a file, best first. `dataset` may be an export's folder."""
    from kgalign.io.queries import read_queries

    if top < 1:
        raise KgalignError("top must be 1 or more")
    found = _run(dataset, run, server)
    asked = read_queries(Path(queries), found.entities, found.relations, encoding)
    from kgalign.results.answers import answer

    return answer(found, asked, top)


def writeback(
    dataset: str,
    *,
    facts: int | None = None,
    min_confidence: float | None = None,
    own_nodes: bool = False,
    run: AnyPath | None = None,
    server: Server | None = None,
) -> Written:
    """Replace the dataset's predicted edges with a run's links, implications and best new facts.

    `facts` is the most that a graph gets: by default 1,000, or a tenth of the graph's facts if that is fewer.
    `min_confidence` is for a run that has confidences, and 0.5 by default.
    `own_nodes` also puts the edges between the nodes that the graphs were read from.
    """
    from kgalign.graphdb.writeback import store_predictions

    with connected(server) as database:
        found = opened(database, dataset, run)
    predictions = found.predictions(facts, min_confidence)
    with connected(server, writing=True) as database, database.exclusively(dataset):
        if not found.is_current(database):
            log.info("The decisions have changed meanwhile, so the predictions are worked out again")
            found = opened(database, dataset, run)
            predictions = found.predictions(facts, min_confidence)
        copies = store_predictions(database, dataset, found.run, predictions, own_nodes)
    counts = {kind: len(table) for kind, table in vars(predictions).items()}
    return Written(found.run.manifest.id, **counts, own_nodes=copies)


def query(cypher: str, parameters: Mapping[str, Any] | None = None, *, server: Server | None = None) -> pd.DataFrame:
    """The rows of a read-only statement, or of one of `named_queries`. A node or edge is a dict of its properties."""
    from kgalign.graphdb import explore

    given = dict(parameters or {})
    with connected(server) as database:
        columns, rows = explore.answer(database, cypher, given)
    return pd.DataFrame(rows, columns=columns, dtype=object)


def named_queries() -> pd.DataFrame:
    """Each `query` that kgalign comes with, its `parameters`, and what it `finds`."""
    from kgalign.graphdb import explore

    return explore.named_queries()


def export(dataset: str, output: AnyPath, *, server: Server | None = None) -> None:
    """Write all that a method may see to a new folder: as Parquet, and as a DGL graph where DGL is installed."""
    from kgalign.graphdb import catalogue, reading

    files.require_vacant(Path(output))
    with connected(server) as database:
        graph = reading.training_graph(database, catalogue.require(database, dataset))
    from kgalign.compute.graph import HAS_DGL, save_dgl

    with files.atomically(Path(output), private=True) as draft:
        exports.write_export(graph, draft)
        if HAS_DGL:
            save_dgl(graph, draft / "graph.dgl")
        else:
            log.warning("DGL is not installed, so the export has no graph.dgl; `train` does not need it")


def export_lexicon(
    dataset: AnyPath, output: AnyPath, *, run: AnyPath | None = None, server: Server | None = None
) -> int:
    """Write the translations that a JEANS run induced to a new TSV file. Returns how many there are."""
    from kgalign.io.tables.delimited import save_tsv

    files.require_new_file(Path(output))
    found = _run(dataset, run, server)
    if found.lexicon is None:
        raise KgalignError(f"the run {found.manifest.id} has no lexicon; --method jeans with a --corpus induces one")
    save_tsv(found.lexicon, Path(output))
    return len(found.lexicon)


def drop(dataset: str, *, dry_run: bool = False, server: Server | None = None) -> int:
    """Delete a dataset's nodes, edges, decisions and the runs in its home. Returns the number of those decisions.

    Refuses while someone else's edge touches it. A `dry_run` only counts.
    """
    from kgalign.graphdb import catalogue, decisions

    check_name(dataset)
    if dry_run:
        with connected(server) as database:
            return len(decisions.read(database, dataset))
    with connected(server, writing=True) as database, database.exclusively(dataset):
        count = len(decisions.read(database, dataset))
        catalogue.drop(database, dataset)
    return count


def _paths(given: Mapping[Key, AnyPath] | None) -> dict[Key, Path]:
    return {key: Path(file) for key, file in (given or {}).items()}


def _run(dataset: AnyPath, run: AnyPath | None, server: Server | None) -> runs.Run:
    given = dataset_or_export(dataset, server)
    if isinstance(given, Path):
        return runs.find_run(exports.exported_source(given), run)
    with connected(server) as database:
        return opened(database, given, run).run
