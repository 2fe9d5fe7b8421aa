"""Training a run, here or on another machine by way of an export."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from kgalign.api.arguments import AnyPath, dataset_or_export
from kgalign.data.dataset import TrainingGraph
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Trained
from kgalign.data.rules.changes import with_stated
from kgalign.data.rules.lookup import ColumnLookup
from kgalign.data.rules.stated import Rules
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.graphdb.server import Server
from kgalign.io.corpora.loading import TextFiles, read_texts
from kgalign.store import files
from kgalign.store.claim import Claim
from kgalign.store.export import read_export, write_export
from kgalign.store.run import CHECKPOINTS, runs_folder
from kgalign.store.run_lookup import latest_update, read_manifests
from kgalign.training.capacity import Size, require_room
from kgalign.training.column_rules import check_rules

Key = TypeVar("Key")


def train(
    dataset: AnyPath,
    settings: Settings | None = None,
    *,
    rules: Rules | None = None,
    corpus: Mapping[str, AnyPath] | None = None,
    lexicon: Mapping[tuple[str, str], AnyPath] | None = None,
    word_vectors: Mapping[str, AnyPath] | None = None,
    encoding: str = "utf-8",
    output: AnyPath | None = None,
    server: Server | None = None,
) -> Trained:
    """Train on a dataset, or on an export's folder with no database. The run is saved in the home, or in `output`.

    A Path or `./NAME` always means a folder, and `dataset:NAME` a dataset.
    `rules` are added to those that the dataset remembers. An export does not change, so there they hold for one run.
    `corpus` and `word_vectors` name a file for each graph, and `lexicon` one for each pair of graphs.
    An interrupted training resumes. Under torchrun, rank 0 saves the run, and every rank returns it.
    """
    settings = settings or Settings()
    if rules and settings.method != "joint":
        raise KgalignError("rules about columns are for the method joint")
    text_files = TextFiles(_paths(corpus), _paths(lexicon), _paths(word_vectors))
    text_files.check(settings)
    work = partial(
        _train,
        dataset,
        settings,
        rules=rules,
        text_files=text_files if settings.reads_text and corpus else None,
        encoding=encoding,
        output=None if output is None else Path(output),
        server=server,
    )
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return work()
    from kgalign.training.torchrun import run_on_rank_zero

    return run_on_rank_zero(work, settings.device)


def export(dataset: str, output: AnyPath, *, server: Server | None = None) -> None:
    """Write all that a method may see to a new folder: as Parquet, and as a DGL graph where DGL is installed."""
    from kgalign.api.connection import choose_server
    from kgalign.graphdb import catalogue, reading
    from kgalign.graphdb.database import connect

    files.require_vacant(Path(output))
    with connect(choose_server(server)) as database:
        graph = reading.training_graph(database, catalogue.require(database, dataset))
    from kgalign.compute.graph import HAS_DGL, save_dgl

    with files.atomically(Path(output), private=True) as draft:
        write_export(graph, draft)
        if HAS_DGL:
            save_dgl(graph, draft / "graph.dgl")
        else:
            log.warning("DGL is not installed, so the export has no graph.dgl; `train` does not need it")


def _paths(given: Mapping[Key, AnyPath] | None) -> dict[Key, Path]:
    return {key: Path(file) for key, file in (given or {}).items()}


def _train(
    dataset: AnyPath,
    settings: Settings,
    rules: Rules | None,
    text_files: TextFiles | None,
    encoding: str,
    output: Path | None,
    server: Server | None,
) -> Trained:
    if output is not None:
        files.require_vacant(output)
    with Claim() as claim:
        source = dataset_or_export(dataset, server)
        if isinstance(source, Path):
            graph = _read_from_export(source, settings, rules, output, claim)
        else:
            from kgalign.api.connection import choose_server

            server = choose_server(server)
            graph = _read_from_neo4j(source, settings, rules, output, claim, server)
        settings.check_graphs(graph.entities["graph"].unique().tolist())
        check_rules(graph, settings)
        if text_files and settings.method == "joint" and graph.entities["graph"].nunique() == 1:
            raise KgalignError("joint uses a corpus only to link graphs, and this dataset has one; leave out --corpus")
        texts = read_texts(text_files, graph.entities, encoding) if text_files else None
        if settings.method == "joint" and not texts and not isinstance(source, Path):
            _warn_if_corpus_is_left_out(graph.source)

        # Bad input has been refused by now, without a wait for torch to load.
        from kgalign.training import methods
        from kgalign.training.resuming import checkpoint_in

        with checkpoint_in(runs_folder(graph.source) / CHECKPOINTS, graph, texts, settings, claim) as checkpoint:
            earlier = None if isinstance(source, Path) else latest_update(graph.source)
            run = methods.train(graph, texts, settings, checkpoint, earlier)
            folder = claim.save(run, output)
    if server and not isinstance(source, Path):
        _warn_if_outdated(graph.source, server)
    return Trained(run.manifest.id, folder, run.manifest.figures)


def _warn_if_corpus_is_left_out(source: Source) -> None:
    manifests, _ = read_manifests(source)
    latest = max(manifests.values(), key=lambda manifest: manifest.created, default=None)
    if latest and latest.settings.method == "joint" and latest.figures.get("mentions"):
        log.warning("The last run had a corpus, and this one has none; to keep its evidence, give --corpus again")


def _warn_if_outdated(source: Source, server: Server) -> None:
    from kgalign.graphdb import headers
    from kgalign.graphdb.database import connect

    # The run is saved, so a server that has gone meanwhile is no reason to fail.
    with suppress(KgalignError), connect(server) as database:
        header = headers.read(database, source.name)
        if header and header.fingerprint != source.fingerprint:
            log.warning("%s was changed during the training, so this run is out of date; train again", source.name)


def _read_from_export(
    folder: Path, settings: Settings, rules: Rules | None, output: Path | None, claim: Claim
) -> TrainingGraph:
    graph = read_export(folder)
    if rules:
        lookup = ColumnLookup.of_tables(graph.entities, graph.attributes, graph.relations, graph.headings)
        graph = replace(graph, rules=with_stated(graph.rules, rules, lookup))
    # From one folder to another, a training does not depend on the dataset.
    if output is None:
        claim.register(graph.source)
    require_room(Size.of(graph), settings, output or files.home())
    return graph


def _read_from_neo4j(
    name: str, settings: Settings, rules: Rules | None, output: Path | None, claim: Claim, server: Server
) -> TrainingGraph:
    from kgalign.graphdb import catalogue, reading, sizes
    from kgalign.graphdb import rules as stored_rules
    from kgalign.graphdb.database import connect

    with connect(server) as database:
        if rules:
            header = stored_rules.change(database, name, lambda stored, lookup: with_stated(stored, rules, lookup))
        else:
            header = catalogue.require(database, name)
        claim.register(header.source)
        require_room(sizes.size(database, header), settings, output or files.home())
        return reading.training_graph(database, header)
