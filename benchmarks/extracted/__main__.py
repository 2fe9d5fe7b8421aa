"""Split a real graph into mentions as a language model's extraction would, and score the duplicates that are found.

    python -m benchmarks.extracted FOLDER --source path/to/dbp5l --graph en [--seed 0]

With `--source`, FOLDER is new. It gets `source`, which `kgalign ingest` reads, the true clusters of entities and of
relations in `clusters.tsv` and `synonyms.tsv`, and in `rules.tsv` how each name was made. Without, FOLDER has those
already. The figures are pairwise and in per cent. The baseline is fuzzy matching of names at its best threshold.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from random import Random
from secrets import token_hex

import pandas as pd

import kgalign
from benchmarks.extracted.graphs import Graph
from benchmarks.extracted.scoring import Links, fuzzy_baseline, link_figures
from benchmarks.extracted.splitting import extract
from kgalign.data.errors import KgalignError
from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import Server

ANSWERS = {"entities": "clusters.tsv", "relations": "synonyms.tsv"}


def generate(folder: Path, graph: Graph, size: int | None, synonym_share: float, seed: int) -> None:
    rng = Random(seed)
    if size:
        graph = graph.connected_part(size, rng)
    extract(graph, synonym_share, rng).write(folder, rng)


def read_answers(folder: Path, kind: str) -> pd.DataFrame:
    """Return the `name` and true `cluster` of the "entities" or the "relations", indexed by id."""
    paths = (folder / "source" / "extracted" / f"{kind}.tsv", folder / ANSWERS[kind])
    names, clusters = (pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, index_col="id") for path in paths)
    return names.assign(cluster=clusters["cluster"].loc[names.index].factorize()[0])


def predict_links(source: Path, settings: kgalign.Settings, server: Server) -> dict[str, pd.DataFrame]:
    """Ingest, train and export. Return the predicted links of the "entities" and of the "relations"."""
    name = f"benchmark-{token_hex(4)}"
    kgalign.ingest(source, name=name, server=server)
    try:
        kgalign.train(name, settings, server=server)
        links = {}
        with tempfile.TemporaryDirectory() as scratch:
            for kind in ANSWERS:
                path = Path(scratch, f"{kind}.parquet")
                kgalign.export_links(name, path, "parquet", relations=kind == "relations", server=server)
                links[kind] = pd.read_parquet(path).query("status == 'predicted'")
        return links
    finally:
        kgalign.drop(name, server=server)


def score(answers: pd.DataFrame, links: pd.DataFrame) -> dict[str, float]:
    x, y = (answers.index.get_indexer(links[column]) for column in ("id", "other_id"))
    return link_figures(answers["cluster"].to_numpy(), Links(x, y, links["confidence"].to_numpy(float)))


def main(options: argparse.Namespace) -> None:
    if options.source:
        if options.folder.exists():
            raise KgalignError(f"{options.folder} exists; name a new folder, or leave out --source to score this one")
        graph = Graph.read(options.source, options.graph)
        generate(options.folder, graph, options.entities, options.synonyms, options.seed)
    answers = {kind: read_answers(options.folder, kind) for kind in ANSWERS}
    entities = answers["entities"]
    figures = {"baseline": fuzzy_baseline(entities["name"].tolist(), entities["cluster"].to_numpy())}
    if not options.baseline_only:
        settings = kgalign.Settings(text_model=options.text_model)
        links = predict_links(options.folder / "source", settings, LocalServer().start().server)
        figures |= {kind: score(answers[kind], links[kind]) for kind in ANSWERS}
    print(json.dumps(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", type=Path, help="a file of one graph, or a folder of graphs")
    parser.add_argument("--graph", help="which graph of that folder")
    parser.add_argument("--entities", type=int, help="take a connected part with this many entities")
    parser.add_argument("--synonyms", type=float, default=0.5, help="the share of relations that get several names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--text-model", default=kgalign.Settings().text_model)
    parser.add_argument("--baseline-only", action="store_true", help="do not train")
    try:
        main(parser.parse_args())
    except (KgalignError, FileNotFoundError) as error:
        sys.exit(str(error))
