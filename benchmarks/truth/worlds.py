"""Plain folders of complete graphs, and hiding some of their facts."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.generate import Sizes, generate
from benchmarks.truth.company import company
from kgalign.io.benchmarks.cldr import write_cldr
from kgalign.io.parts import FACT_COLUMNS
from kgalign.io.tables.delimited import save_tsv

WORLDS = ("demo", "demo, one graph", "umls", "company", "company, skills alone", "random")
HIDDEN = ("0", "0.1", "0.3", "0.5", "uneven")
MAX_UNEVEN_SHARE = 0.6
KNOWN_LINKS = 0.3


def write_world(name: str, folder: Path, shared: Path, seed: int) -> None:
    """Write one of the WORLDS with all its true facts."""
    if name == "umls":
        folds = sorted((shared / "data" / "completion" / "umls").glob("*.txt"))
        facts = pd.concat(pd.read_csv(path, sep="\t", names=list(FACT_COLUMNS)) for path in folds)
        save_tsv(facts, folder / "umls" / "facts.tsv")
    elif name.startswith("company"):
        facts, values = company(seed)
        if name == "company, skills alone":
            facts = facts[facts["relation"] == "knows"]
        save_tsv(facts, folder / "company" / "facts.tsv")
        save_tsv(values, folder / "company" / "attributes.tsv")
    elif name == "random":
        for graph, facts in generate(folder, Sizes(entities=2000, facts=8000, relations=20, seed=seed)).groupby(
            "graph"
        ):
            path = folder / str(graph) / "facts.tsv"
            save_tsv(pd.concat([_read(path), facts[list(FACT_COLUMNS)]]), path)
    else:
        write_cldr(folder)
        for part in ["relation-links", *(["links", "ja", "ru"] if name == "demo, one graph" else [])]:
            shutil.rmtree(folder / part)


def hide(folder: Path, share: str, seed: int) -> pd.DataFrame:
    """Take a share of the facts and most links out of a folder. Return those facts, each with its `graph`.

    With the share "uneven", each relation of each graph loses a share of its own.
    """
    rng = np.random.default_rng(seed)
    hidden = []
    for path in sorted(folder.glob("*/facts.tsv")):
        facts = _read(path).drop_duplicates()
        relations = pd.factorize(facts["relation"], sort=True)[0]
        shares = rng.uniform(0, MAX_UNEVEN_SHARE, len(facts))[relations] if share == "uneven" else float(share)
        is_hidden = rng.random(len(facts)) < shares
        save_tsv(facts[~is_hidden], path)
        hidden.append(facts[is_hidden].assign(graph=path.parent.name))
    for path in sorted(folder.glob("links/*.tsv")):
        save_tsv(_read(path).sample(frac=KNOWN_LINKS, random_state=rng), path)
    return pd.concat(hidden)


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype="str", keep_default_na=False)
