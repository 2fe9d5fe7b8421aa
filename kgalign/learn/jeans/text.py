"""The text model: skip-gram over entities and words, and the lexicon that it induces."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgalign.core.texts import Texts
from kgalign.learn.jeans import losses
from kgalign.learn.jeans.induction import Links, in_one_space, mutual_neighbours
from kgalign.learn.jeans.sparse import Sums, unit

DRIFT = 0.1  # the scale of what a context vector learns, beside its code
TRUSTED = 100  # contexts at which an entity's own vector has half its full weight; a mention has about 5
LEAST_STRENGTH = 0.25  # of an induced translation


class TextModel:
    """Words are numbered from 0 here. As a context, a token is its links' code, which ties the languages together."""

    def __init__(self, texts: Texts, entity_graphs: Tensor, names: list[str], width: int, generator: torch.Generator):
        device, self.entities, self.generator = generator.device, len(entity_graphs), generator
        self.words, self.graphs = texts.words, torch.tensor(pd.Index(names).get_indexer(texts.words["graph"])).to(device)
        totals = texts.contexts.sum(axis=1)
        used = np.flatnonzero(totals)
        self._used, self._totals = torch.tensor(used).to(device), torch.tensor(totals[used]).to(device)
        self._used_graphs = torch.cat([entity_graphs, self.graphs])[self._used]
        self._mean_contexts = Sums(texts.contexts[used][:, used].multiply(1 / totals[used, None]), device)
        self.trust = torch.tensor(totals / (totals + TRUSTED))[: self.entities, None].to(device)

        self.own = torch.zeros(len(self.words), width, device=device, requires_grad=True)
        self.drift = torch.zeros(len(used), width, device=device, requires_grad=True)
        self._codes = normalize(torch.randn(self.own.shape, generator=generator, device=device))
        self._pretrained = torch.zeros_like(self._codes)
        for name, vectors in texts.vectors.items():
            self._pretrained[self.graphs == names.index(name)] = _fitted(torch.tensor(vectors).to(device), width)
        self.given = Links.given(torch.tensor(texts.lexicon - self.entities).to(device))
        self.induced = self.given.where(self.given.strengths < 0)
        self._anchor()

    def vectors(self) -> Tensor:
        return torch.where(self._turned.any(1, keepdim=True), self._turned, unit(self.own))

    def loss(self, entities: Tensor, entity_codes: Tensor, negatives: int) -> Tensor:
        """Skip-gram over all the text, with `entities` as the centres of their mentions."""
        centres = torch.cat([entities, self.vectors()]).index_select(0, self._used)
        contexts = unit(torch.cat([entity_codes, self._anchors])[self._used] + DRIFT * self.drift)
        means, weights, loss = self._mean_contexts(contexts), self._totals.sqrt(), centres.new_zeros(())
        for graph in self._used_graphs.unique():
            rows = (self._used_graphs == graph).nonzero()[:, 0]
            drawn = torch.multinomial(self._totals[rows] ** 0.75, negatives, True, generator=self.generator)
            parts = centres.index_select(0, rows), means.index_select(0, rows), contexts.index_select(0, rows[drawn])
            loss = loss + losses.skip_gram(*parts, weights[rows] / weights.sum())
        return loss

    def induce(self, spaces: Tensor) -> None:
        """Decide the new translations afresh."""
        vectors = in_one_space(self.vectors(), self.graphs, self.given.plus(self.induced))
        found = mutual_neighbours(vectors, self.graphs, self.given.pairs, spaces)
        self.induced = found.where(found.strengths >= LEAST_STRENGTH)
        cosines = torch.linalg.vecdot(*vectors[self.induced.pairs].unbind(1))
        self.cosines = cosines
        self._anchor()

    def lexicon(self) -> pd.DataFrame:
        """The induced translations, best first."""
        left, right = (self.words.take(rows).to_numpy() for rows in self.induced.pairs.T.cpu().numpy())
        table = pd.DataFrame(np.hstack([left, right]), columns=["graph", "word", "other_graph", "translation"])
        table = table.astype("str").assign(score=self.cosines.cpu().double().numpy().round(4))
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def _anchor(self) -> None:
        links = self.given.plus(self.induced)
        self._turned = in_one_space(self._pretrained, self.graphs, links, inertia=1e-3)
        # A pair's code is its words' pretrained vectors, or else random. A word with several sums them.
        codes = self._turned[links.pairs].sum(1)
        codes = normalize(torch.where(codes.any(1, keepdim=True), codes, self._codes[links.pairs].sum(1)))
        codes *= links.strengths[:, None]
        anchors = torch.zeros_like(self._codes).index_add_(0, links.pairs.T.flatten(), codes.repeat(2, 1))
        self._anchors = torch.where(self._turned.any(1, keepdim=True), self._turned, anchors)


def _fitted(vectors: Tensor, width: int) -> Tensor:
    """Unit vectors of `width` numbers: the directions in which they vary most, or all and zeros."""
    vectors = normalize(vectors)
    if vectors.shape[1] > width:
        vectors = normalize(vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:])
    return pad(vectors, (0, width - vectors.shape[1]))
