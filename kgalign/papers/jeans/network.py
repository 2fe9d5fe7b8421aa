"""JEANS's parameters, the entity vectors that they make, and a step of training."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import load_into, to_array
from kgalign.data.settings import Settings
from kgalign.match.resolver import Clustering
from kgalign.match.resolver.link_paths import spanning_pairs
from kgalign.papers.jeans.convolution import Convolution, Edges
from kgalign.papers.jeans.layers import soft_normalise
from kgalign.papers.jeans.losses import fact_loss, link_loss
from kgalign.papers.jeans.text import TextModel
from kgalign.papers.links import Links, LinksState
from kgalign.store.state import Arrays, State


class NetworkState(State):
    weights: list[np.ndarray]
    optimiser: list[Arrays]
    """Adam's state for each of the weights, which is empty for one that has had no gradient."""
    induced_links: LinksState
    induced_translations: LinksState | None
    generator: np.ndarray


class Network:
    """Linked entities share a fixed random code, and the others have none, so the GCN spreads only what links say.

    The GCN runs over the facts and the text's edges together, so a fact of one graph can meet a sentence about another.
    An entity's own vector is learned. It enters the GCN, and it is the entity's vector in skip-gram.
    """

    def __init__(
        self, graph: KnowledgeGraph, text: TextModel | None, settings: Settings, generator: torch.Generator
    ) -> None:
        self.graph = graph
        self.text = text
        self.known = _known_links(graph)
        self._settings = settings
        self._parameters = parameters = settings.jeans
        self._generator = generator
        self._facts = graph.facts[:0] if "graph" in settings.without else graph.facts
        self._members = [(graph.entity_graphs == n).nonzero()[:, 0] for n in graph.entity_graphs.unique()]
        edges = Edges.of_facts(to_array(self._facts), graph.entity_count, graph.relation_count)
        edges = edges.plus(text.edges) if text else edges
        has_gcn = (text is not None or len(self._facts) > 0) and "gcn" not in settings.without
        self._convolution = Convolution(edges, parameters.gcn, graph.device) if has_gcn else None

        width = settings.dimensions
        role_width = (width + 1) // 2
        self._codes = normalize(self._normal(graph.entity_count, width))
        self._codes_for_roles = normalize(self._normal(graph.entity_count, role_width))
        self._entities = torch.zeros(graph.entity_count, width, device=graph.device, requires_grad=True)
        self._roles = torch.zeros(edges.roles.shape[1], role_width, device=graph.device, requires_grad=True)
        self.use_links(Links.none(graph.device))
        noise = self._normal(graph.relation_count, self.entity_vectors().shape[1])
        self.relations = (parameters.initial_relation_spread * noise).requires_grad_()

        self._weights = [self._entities, self._roles, self.relations]
        betas = parameters.beta1, parameters.beta2
        self._optimiser = torch.optim.Adam(self._weights, settings.learning_rate, betas, fused=True)
        if text:
            rate = parameters.text.learning_rate_share * settings.learning_rate
            self._optimiser.add_param_group({"params": [text.centres, text.contexts], "lr": rate})
            self._weights = [*self._weights, text.centres, text.contexts]

    def state(self) -> NetworkState:
        moments = [self._optimiser.state.get(weight, {}) for weight in self._weights]
        return NetworkState(
            weights=[to_array(weight) for weight in self._weights],
            optimiser=[{name: to_array(values) for name, values in own.items()} for own in moments],
            induced_links=self.induced.state(),
            induced_translations=self.text.induced.state() if self.text else None,
            generator=to_array(self._generator.get_state()),
        )

    def restore(self, state: NetworkState) -> None:
        device = self.graph.device
        for weight, values, moments in zip(self._weights, state.weights, state.optimiser, strict=True):
            load_into(weight, values)
            self._optimiser.state[weight] = {name: torch.tensor(own, device=device) for name, own in moments.items()}
        if self.text and state.induced_translations:
            self.text.induced = Links.from_state(state.induced_translations, device)
        self.use_links(Links.from_state(state.induced_links, device))
        self._generator.set_state(torch.tensor(state.generator))

    def use_links(self, induced: Links) -> None:
        """Train from now on with the known links, and with those of `induced` that contradict none before them."""
        device = self.graph.device
        clustering = Clustering(self.graph.entity_graphs.tolist(), self.graph.entity_clusters.tolist())
        is_joined = [clustering.join(x, y) is None for x, y in induced.pairs.tolist()]
        self.induced = induced.where(torch.tensor(is_joined, dtype=torch.bool, device=device))
        self.links = self.known.plus(self.induced)

        # An entity has its cluster's code, scaled by its strongest link.
        pairs, strengths = self.links.both_ways()
        scales = strengths.new_zeros(self.graph.entity_count).scatter_reduce_(0, pairs[:, 0], strengths, "amax")[
            :, None
        ]
        clusters = torch.tensor(clustering.labels, device=device)
        self._entity_codes = scales * self._codes[clusters]
        if self._convolution:
            self._role_codes = normalize(
                self._convolution.sum_entities_by_role(scales * self._codes_for_roles[clusters])
            )
        if self.text:
            self.text.use_links(self.links)

    @torch.no_grad()
    def entity_vectors(self) -> Tensor:
        """Return a unit vector for each entity."""
        return self._forward(torch.arange(self.graph.entity_count, device=self.graph.device), has_dropout=False)

    def step(self) -> Tensor:
        """Take one step on the joint loss of the graphs and the text, and return that loss."""
        if len(self._facts) and not self._convolution:
            for _ in range(self._parameters.batches_without_gcn - 1):
                self._descend(self._graph_loss())
        loss = self._graph_loss()
        if self.text:
            loss = loss + self._parameters.losses.text_weight * self.text.loss(soft_normalise(self._entities))
        self._descend(loss)
        return loss.detach()

    def _forward(self, rows: Tensor, has_dropout: bool) -> Tensor:
        """Return the unit vectors of the entities `rows`."""
        if not self._convolution:
            vectors = self._entity_codes + self._entities if len(self._facts) else self._entities
            return soft_normalise(vectors.index_select(0, rows))
        entities = self._entity_codes + self._parameters.gcn.own_weight * self._entities
        roles = self._role_codes + self._roles
        if has_dropout:
            entities = entities * self._dropout_mask(len(entities), 1)
            roles = roles * self._dropout_mask(*roles.shape)
        parts = [self._convolution(entities, roles, rows)]
        if self.text:
            parts.append(self.text.entity_weights[rows] * soft_normalise(self._entities.index_select(0, rows)))
        return soft_normalise(torch.cat(parts, 1))

    def _descend(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def _graph_loss(self) -> Tensor:
        """Return the loss of a batch of links and a batch of facts, each asked from both ends."""
        parameters = self._parameters.losses
        negative_count = self._settings.negatives
        links = self._sample(self.links.pairs, self._settings.batch_size)
        facts = self._sample(self._facts, self._settings.batch_size)
        samples = [self._sample(rows, parameters.link_negatives * negative_count) for rows in self._members]
        link_ends = links.T.flatten()
        fact_ends = facts[:, ::2].T.flatten()
        rows = [link_ends, fact_ends, *samples]
        vectors = self._forward(torch.cat(rows), has_dropout=True)
        link_answers, fact_answers, *sample_vectors = vectors.split([len(part) for part in rows])

        relations = self.relations.index_select(0, facts[:, 1])
        # Rolled by half, each list holds the other end of every link or fact.
        link_queries = link_answers.roll(len(links), 0)
        fact_queries = fact_answers.roll(len(facts), 0) + torch.cat([-relations, relations])
        loss = vectors.new_zeros(())
        for graph, (sample, negatives) in enumerate(zip(samples, sample_vectors, strict=True)):
            own = (self.graph.entity_graphs[link_ends] == graph).nonzero()[:, 0]
            if len(own):
                queries = link_queries.index_select(0, own)
                answers = link_answers.index_select(0, own)
                # The batch's other answers are negatives too.
                is_answer = link_ends[own, None] == torch.cat([link_ends[own], sample])
                candidates = torch.cat([answers, negatives])
                total = link_loss(queries, answers, candidates, is_answer, parameters.link_inverse_temperature)
                loss = loss + total / len(links)
            own = (self.graph.entity_graphs[fact_ends] == graph).nonzero()[:, 0]
            if len(own):
                queries = fact_queries.index_select(0, own)
                answers = fact_answers.index_select(0, own)
                is_answer = fact_ends[own, None] == sample[:negative_count]
                candidates = negatives[:negative_count]
                total = fact_loss(queries, answers, candidates, is_answer, parameters.fact_inverse_temperature)
                loss = loss + parameters.fact_weight * total / len(facts)
        return loss

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self.graph.device)

    def _dropout_mask(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self.graph.device) > self._parameters.gcn.dropout

    def _sample(self, rows: Tensor, size: int) -> Tensor:
        return rows[torch.randperm(len(rows), generator=self._generator, device=self.graph.device)[:size]]


def _known_links(graph: KnowledgeGraph) -> Links:
    """Return the known links across graphs. Each has the first of its graph's duplicates as one of its ends."""
    graphs = to_array(graph.entity_graphs)
    clusters = to_array(graph.entity_clusters)
    pairs = np.column_stack(spanning_pairs(graphs, clusters))
    pairs = pairs[graphs[pairs[:, 0]] != graphs[pairs[:, 1]]]
    return Links.given(torch.from_numpy(pairs[np.argsort(clusters[pairs[:, 0]], kind="stable")]).to(graph.device))
