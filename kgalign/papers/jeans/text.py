"""The text model: skip-gram over entities and words, and the lexicon that it induces."""

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgalign.data.corpus import Corpus
from kgalign.papers.jeans import losses
from kgalign.papers.jeans.induction import Links, in_one_space, mutual_neighbours
from kgalign.papers.jeans.sparse import Sums, unit

SPREAD = 0.01  # of the context vectors at the start
TRUSTED = 20  # mentions at which an entity's own vector has half its full weight
LEAST_USES = 10  # of a word for which a translation is sought, unless it has a pretrained vector
LEAST_STRENGTH = 0.25  # of an induced translation


class TextModel:
    """Words are numbered from 0 here. Linked tokens share their vector as contexts, which ties the languages."""

    def __init__(
        self, texts: Corpus, entity_graphs: Tensor, names: list[str], width: int, generator: torch.Generator
    ) -> None:
        device, self.generator, self._entities = generator.device, generator, len(entity_graphs)
        self.words = texts.words
        self.graphs = torch.tensor(pd.Index(names).get_indexer(texts.words["graph"])).to(device)
        totals = texts.contexts.sum(axis=1)
        used = np.flatnonzero(totals)
        self._used, self._totals = torch.tensor(used).to(device), torch.tensor(totals[used]).to(device)
        self._used_graphs = torch.cat([entity_graphs, self.graphs])[self._used]
        self._mean_contexts = Sums(texts.contexts[used][:, used].multiply(1 / totals[used, None]), device)
        mentions, uses = torch.tensor(texts.uses[:, None]).to(device).tensor_split([self._entities])
        self.trust = mentions / (mentions + TRUSTED)

        self.own = torch.zeros(len(self.words), width, device=device, requires_grad=True)
        self.contexts = (SPREAD * torch.randn(len(used), width, generator=generator, device=device)).requires_grad_()
        self._pretrained = torch.zeros_like(self.own)
        for name, vectors in texts.vectors.items():
            self._pretrained[self.graphs == names.index(name)] = _fitted(torch.tensor(vectors).to(device), width)
        self._sought = (uses >= LEAST_USES) | self._pretrained.any(1, keepdim=True)
        self.given = Links.given(torch.tensor(texts.lexicon - self._entities).to(device))
        self.induced = Links.given(self.given.pairs[:0])

    def link(self, entity_links: Links) -> None:
        """Take these links, and the given and induced translations."""
        translations = self.given.plus(self.induced)
        self._turned = in_one_space(self._pretrained, self.graphs, translations, inertia=1e-3)
        tokens = entity_links.plus(Links(translations.pairs + self._entities, translations.strengths))
        pairs, strengths = tokens.where(torch.isin(tokens.pairs, self._used).all(1)).both_ways()
        x, y = torch.searchsorted(self._used, pairs.contiguous()).T.cpu().numpy()
        partners = csr_array((strengths.cpu().numpy(), (x, y)), shape=(len(self._used), len(self._used)))
        # With several partners, a token's own vector counts as much as all of theirs.
        own = diags_array(np.maximum(partners.sum(axis=1), 1))
        self._shared = Sums(own + partners, self.own.device)
        self._fixed = pad(self._turned, (0, 0, self._entities, 0))[self._used]

    def vectors(self) -> Tensor:
        """A pretrained vector is turned, and never trained."""
        return torch.where(self._turned.any(1, keepdim=True), self._turned, unit(self.own))

    def loss(self, entities: Tensor, negatives: int) -> Tensor:
        """Skip-gram over all the text, with `entities` as the centres of their mentions."""
        centres = torch.cat([entities, self.vectors()]).index_select(0, self._used)
        contexts = unit(self._shared(torch.where(self._fixed.any(1, keepdim=True), self._fixed, self.contexts)))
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
        found = mutual_neighbours(vectors * self._sought, self.graphs, self.given.pairs, spaces)
        self.induced = found.where(found.strengths >= LEAST_STRENGTH)

    def lexicon(self) -> pd.DataFrame:
        """The induced translations, strongest first."""
        left, right = (self.words.take(rows).to_numpy() for rows in self.induced.pairs.T.cpu().numpy())
        table = pd.DataFrame(np.hstack([left, right]), columns=["graph", "word", "other_graph", "translation"])
        return table.astype("str").assign(score=self.induced.strengths.cpu().double().numpy().round(4))


def _fitted(vectors: Tensor, width: int) -> Tensor:
    """Unit vectors of `width` numbers: the directions in which they vary most, or all and zeros."""
    vectors = normalize(vectors)
    if vectors.shape[1] > width:
        vectors = normalize(vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:])
    return pad(vectors, (0, width - vectors.shape[1]))
