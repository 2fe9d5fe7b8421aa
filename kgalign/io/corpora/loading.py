"""All of a run's text files, checked against the graphs and put in one numbering."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgalign.data.corpus import Corpus, Counts
from kgalign.data.dataset import Rows, no_rows
from kgalign.data.errors import InputError, KgalignError
from kgalign.data.progress import log
from kgalign.data.settings import Settings
from kgalign.io.corpora.counting import MIN_WORD_COUNT, TokenisedText, read_corpus
from kgalign.io.corpora.grounding import Grounder
from kgalign.io.corpora.words import read_lexicon, read_vectors


@dataclass(frozen=True)
class TextFiles:
    """The corpus and the word vectors of each graph, and the lexicon of each pair of graphs."""

    corpora: Mapping[str, Path]
    lexicons: Mapping[tuple[str, str], Path]
    vectors: Mapping[str, Path]

    def check(self, settings: Settings) -> None:
        """Refuse the mistakes that show before the dataset or a corpus is read."""
        if settings.method == "jeans" and settings.reads_text and not self.corpora:
            raise KgalignError("jeans learns from text: give --corpus GRAPH=FILE for each graph, or else --no-text")
        if settings.method not in ("joint", "jeans") and (self.corpora or self.lexicons):
            raise KgalignError(f"{settings.method} reads no corpus or lexicon; the methods joint and jeans do")
        if settings.method != "jeans" and self.vectors:
            raise KgalignError(f"{settings.method} reads no word vectors; add --method jeans")
        for a, b in self.lexicons:
            if a == b or not {a, b} <= self.corpora.keys():
                raise KgalignError(f"a lexicon is for two graphs that each have a --corpus, not for {a!r} and {b!r}")
        if unknown := [name for name in self.vectors if name not in self.corpora]:
            raise KgalignError(f"word vectors are given for {unknown[0]!r}, which has no --corpus")
        for path in (*self.corpora.values(), *self.lexicons.values(), *self.vectors.values()):
            if not path.exists():
                raise InputError(path, None, "no such file")


def read_texts(files: TextFiles, entities: pd.DataFrame, encoding: str) -> Corpus:
    """Read all the files. Tokens are numbered with the entities first, by their rows, and then each graph's words."""
    graphs = sorted(entities["graph"].unique())
    if unknown := [name for name in files.corpora if name not in graphs]:
        raise KgalignError(f"a corpus is given for {unknown[0]!r}, and the graphs are {', '.join(graphs)}")
    lexicons = [(path, read_lexicon(path, pair, encoding)) for pair, path in files.lexicons.items()]
    corpora = {}
    mentions = {}
    for graph in graphs:
        if graph not in files.corpora:
            log.warning("%s has no corpus, so text says nothing about its entities", graph)
            continue
        known = {word for _, pairs in lexicons if graph in pairs for word in pairs[graph].tolist()}
        own = entities[entities["graph"] == graph]
        corpora[graph], mentions[graph] = _read_grounded(files.corpora[graph], graph, own, known, encoding)
    rows = [(graph, word) for graph, corpus in corpora.items() for word in corpus.words]
    words = pd.DataFrame(rows, columns=["graph", "word"], dtype="str")
    size = len(entities) + len(words)
    uses = np.zeros(size, np.int64)
    following = cast(Counts, csr_array((size, size), dtype=np.float32))
    co_mentions = cast(Counts, csr_array((len(entities), len(entities)), dtype=np.float32))
    for graph, corpus in corpora.items():
        tokens = np.r_[corpus.entities, len(entities) + np.flatnonzero(words["graph"] == graph)]
        uses[tokens] = corpus.uses
        following = following + _renumbered(corpus.following, tokens, size)
        co_mentions = co_mentions + _renumbered(corpus.co_mentions, corpus.entities, len(entities))
    seeds = np.concatenate([no_rows(2), *(_translations(path, pairs, words) for path, pairs in lexicons)])
    vectors = {graph: read_vectors(path, corpora[graph].words, encoding) for graph, path in files.vectors.items()}
    translations = len(entities) + np.unique(np.sort(seeds), axis=0)
    return Corpus(words, uses, following, co_mentions, translations, vectors, mentions)


def _renumbered(counts: Counts, tokens: Rows, size: int) -> Counts:
    """Return a square matrix of this size, which has the counts in the rows and columns `tokens`."""
    cells = counts.tocoo()
    return csr_array((cells.data, (tokens[cells.row], tokens[cells.col])), shape=(size, size))


def _read_grounded(
    path: Path, graph: str, entities: pd.DataFrame, words: set[str], encoding: str
) -> tuple[TokenisedText, dict[str, int]]:
    """Read one graph's corpus, and count how much of the graph it mentions."""
    log.info("Reading %s", path)
    grounder = Grounder(entities, words)
    corpus = read_corpus(path, grounder, encoding)
    if not corpus.mentions:
        why = "holds none of their names" if (entities["name"] != "").any() else "they have no names to look for"
        raise InputError(
            path, None, f"mentions no entity of {graph}: {why}, and no mark [[id|words]] has an id of theirs"
        )
    found = len(corpus.entities)
    share = f"{found:,} of {graph}'s {len(entities):,} entities ({found / len(entities):.0%})"
    log.info("%s mentions %s, %s times in %s words", path.name, share, f"{corpus.mentions:,}", f"{corpus.length:,}")
    if grounder.foreign_marks:
        log.warning("%s marks have an id that %s lacks, and are read as words", f"{grounder.foreign_marks:,}", graph)
    counts = {"entities": len(entities), "mentioned": found, "mentions": corpus.mentions, "marked": grounder.marks}
    return corpus, counts


def _translations(path: Path, pairs: pd.DataFrame, words: pd.DataFrame) -> Rows:
    """Return the lexicon's pairs whose two words the corpora use, as rows of `words`."""
    index = pd.MultiIndex.from_frame(words)
    rows = np.column_stack([index.get_indexer([(graph, word) for word in pairs[graph].tolist()]) for graph in pairs])
    rows = rows[(rows >= 0).all(1)]
    log.info("%s: the corpora use %s of its %s pairs", path.name, f"{len(rows):,}", f"{len(pairs):,}")
    if not len(rows):
        log.warning("A word needs %d uses to count, and the columns are read as %s, then %s", MIN_WORD_COUNT, *pairs)
    return rows
