"""JEANS's text embedding model: skip-gram over entities and words, and the lexicon that it induces."""

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor
from torch.nn.functional import normalize, pad

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.search import reduced
from kgalign.compute.tensors import to_array
from kgalign.data.corpus import Corpus
from kgalign.data.settings import Settings
from kgalign.papers.jeans.association import associations, linked_contexts, text_edges
from kgalign.papers.jeans.induction import in_one_space, mutual_neighbours
from kgalign.papers.jeans.layers import SparseLayer, soft_normalise
from kgalign.papers.jeans.losses import skip_gram_loss
from kgalign.papers.links import Links


class TextModel:
    """Linked tokens share their vector as contexts, which ties the languages together.

    Words are numbered from 0 here. As tokens, they follow the entities. A token is used if it has any context.
    """

    def __init__(
        self,
        corpus: Corpus,
        graph: KnowledgeGraph,
        graph_names: list[str],
        settings: Settings,
        generator: torch.Generator,
    ) -> None:
        device = graph.device
        width = settings.dimensions
        self._settings = settings
        self._parameters = parameters = settings.jeans.text
        self._generator = generator
        self._entity_count = graph.entity_count
        self._words = corpus.words
        self.word_graphs = torch.tensor(pd.Index(graph_names).get_indexer(corpus.words["graph"]), device=device)

        self.edges = text_edges(corpus, to_array(graph.entity_graphs), parameters)
        """The text as a graph, for the GCN."""
        token_graphs = torch.cat([graph.entity_graphs, self.word_graphs])
        self._associations = associations(corpus.contexts, to_array(token_graphs), parameters)[graph.entity_count :]

        totals = corpus.contexts.sum(axis=1)
        used = np.flatnonzero(totals)
        self._used = torch.tensor(used, device=device)
        self._used_totals = torch.tensor(totals[used], device=device)
        self._used_graphs = token_graphs[self._used]
        self._average_contexts = SparseLayer(corpus.contexts[used][:, used].multiply(1 / totals[used, None]), device)
        mentions, word_uses = torch.tensor(corpus.uses[:, None], device=device).tensor_split([graph.entity_count])
        self.entity_weights = mentions / (mentions + parameters.half_weight_mentions)
        """How much each entity's vector from the text counts beside the GCN's, shape (entities, 1)."""

        self.centres = torch.zeros(len(corpus.words), width, device=device, requires_grad=True)
        """Each word's learned vector."""
        noise = torch.randn(len(used), width, generator=generator, device=device)
        self.contexts = (parameters.initial_spread * noise).requires_grad_()
        """Each used token's learned vector as a context."""
        self._pretrained = torch.zeros_like(self.centres)
        for name, vectors in corpus.vectors.items():
            is_own = self.word_graphs == graph_names.index(name)
            self._pretrained[is_own] = _resized(torch.tensor(vectors, device=device), width)
        is_pretrained = self._pretrained.any(1, keepdim=True)
        self._needs_translation = (word_uses >= parameters.min_uses) | is_pretrained
        self._is_counted = self._needs_translation & ~is_pretrained

        self.given = Links.given(torch.tensor(corpus.lexicon - graph.entity_count, device=device))
        self.induced = Links.none(device)

    def use_links(self, entity_links: Links) -> None:
        """Train with these links from now on, and with the given and the induced translations."""
        translations = self.given.plus(self.induced)
        prior = self._settings.centring_prior
        self._rotated = in_one_space(
            self._pretrained, self.word_graphs, translations, prior, self._parameters.pretrained_inertia
        )
        self._rotated_contexts = pad(self._rotated, (0, 0, self._entity_count, 0))[self._used]

        token_links = entity_links.plus(Links(translations.pairs + self._entity_count, translations.strengths))
        self._token_links = token_links
        pairs, strengths = token_links.where(torch.isin(token_links.pairs, self._used).all(1)).both_ways()
        x, y = to_array(torch.searchsorted(self._used, pairs.contiguous())).T
        partners = csr_array((to_array(strengths), (x, y)), shape=(len(self._used), len(self._used)))
        # With several partners, a token's own vector counts as much as all of theirs.
        own = diags_array(np.maximum(partners.sum(axis=1), 1))
        self._add_partners = SparseLayer(own + partners, self.centres.device)

    def word_vectors(self) -> Tensor:
        """Return a unit vector for each word. A pretrained one is rotated, and never trained."""
        return _pretrained_or(self._rotated, soft_normalise(self.centres))

    def loss(self, entities: Tensor) -> Tensor:
        """Return skip-gram's loss over all the text, with `entities` (entities, d) as the centres of their mentions."""
        centres = torch.cat([entities, self.word_vectors()]).index_select(0, self._used)
        contexts = soft_normalise(self._add_partners(_pretrained_or(self._rotated_contexts, self.contexts)))
        mean_contexts = self._average_contexts(contexts)
        weights = self._used_totals.sqrt()
        loss = centres.new_zeros(())
        for graph in self._used_graphs.unique():
            rows = (self._used_graphs == graph).nonzero()[:, 0]
            frequencies = self._used_totals[rows] ** self._parameters.negative_exponent
            drawn = torch.multinomial(
                frequencies, self._settings.negatives, replacement=True, generator=self._generator
            )
            loss = loss + skip_gram_loss(
                centres.index_select(0, rows),
                mean_contexts.index_select(0, rows),
                contexts.index_select(0, rows[drawn]),
                weights[rows] / weights.sum(),
                self._settings.jeans.losses.text_inverse_temperature,
            )
        return loss

    def induce(self, spaces: Tensor) -> None:
        """Decide the induced translations afresh, between graphs with the same label in `spaces`."""
        settings = self._settings
        translations = self.given.plus(self.induced)
        vectors = in_one_space(
            self.word_vectors(),
            self.word_graphs,
            translations,
            settings.centring_prior,
            settings.jeans.induction.inertia,
        )
        vectors = normalize(torch.cat([vectors * self._needs_translation, self._counted_vectors()], 1))
        found = mutual_neighbours(vectors, self.word_graphs, self.given, spaces, settings)
        self.induced = found.where(found.strengths >= self._parameters.min_translation_strength)

    def _counted_vectors(self) -> Tensor:
        """Return the linked contexts of each word that needs a translation and has no pretrained vector."""
        parameters = self._parameters
        vectors = linked_contexts(self._associations, self._token_links, parameters.count_dimensions, self._generator)
        vectors = normalize(vectors.mul_(self._is_counted))
        # They lie in one space already, so they are centred and not rotated.
        no_links = Links.none(vectors.device)
        centred = in_one_space(vectors, self.word_graphs, no_links, self._settings.centring_prior, inertia=0)
        return parameters.count_weight * centred

    def lexicon(self) -> pd.DataFrame:
        """Return the induced translations, strongest first."""
        left, right = (self._words.take(rows).to_numpy() for rows in to_array(self.induced.pairs).T)
        table = pd.DataFrame(np.hstack([left, right]), columns=["graph", "word", "other_graph", "translation"])
        return table.astype("str").assign(score=to_array(self.induced.strengths.double()).round(4))


def _pretrained_or(pretrained: Tensor, learned: Tensor) -> Tensor:
    """Return the rows of `pretrained`, and those of `learned` where they are zeros."""
    return torch.where(pretrained.any(1, keepdim=True), pretrained, learned)


def _resized(vectors: Tensor, width: int) -> Tensor:
    """Return unit vectors of `width` numbers, by taking principal components or by padding with zeros."""
    vectors = normalize(vectors)
    if vectors.shape[1] > width:
        return reduced(vectors, width)
    return pad(vectors, (0, width - vectors.shape[1]))
