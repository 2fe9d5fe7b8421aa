"""JEANS's parameters, the entity vectors that they make, and a step of training."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import Tensors
from kgalign.compute.search import sorted_tensor_join
from kgalign.data.settings import Settings
from kgalign.match.resolver import Clustering
from kgalign.papers.jeans import losses
from kgalign.papers.jeans.convolution import Convolution
from kgalign.papers.jeans.induction import Links
from kgalign.papers.jeans.sparse import unit
from kgalign.papers.jeans.text import TextModel

OWN_INPUT = 0.1  # the scale of an entity's own vector in the GCN's input, beside its code
DROPOUT = 0.3
FACT_WEIGHT, TEXT_WEIGHT = 0.3, 3  # beside the links' loss
TEXT_RATE = 0.3  # of the learning rate, for words
LINK_NEGATIVES = 4  # times the setting
UNAIDED = 10  # batches in a step with no GCN, where only training spreads the codes


class Network:
    """Linked entities share a fixed random code, and the others have none, so the GCN spreads only what links say.

    An entity's own vector is learned. It enters the GCN, and it is the entity's vector in skip-gram.
    """

    def __init__(self, graph: Tensors, text: TextModel | None, settings: Settings, generator: torch.Generator) -> None:
        self.graph, self.text, self.settings, self.generator = graph, text, settings, generator
        size, width, device = len(graph.entity_graph), settings.dimensions, generator.device
        self.facts = graph.facts[:0] if "graph" in settings.without else graph.facts
        self.convolution = Convolution(graph) if len(self.facts) and "gcn" not in settings.without else None
        self.members = [(graph.entity_graph == n).nonzero()[:, 0] for n in graph.entity_graph.unique()]
        self._codes, self._role_codes = (normalize(self._random(size, n)) for n in (width, (width + 1) // 2))
        self.own = torch.zeros(size, width, device=device, requires_grad=True)
        self.roles = torch.zeros(2 * len(graph.relation_graph), (width + 1) // 2, device=device, requires_grad=True)
        self.link(Links.given(graph.facts[:0, :2]))
        self.relations = (1e-2 * self._random(len(graph.relation_graph), self.vectors().shape[1])).requires_grad_()
        groups: list[dict[str, object]] = [{"params": [self.own, self.roles, self.relations]}]
        if text:
            groups.append({"params": [text.own, text.contexts], "lr": TEXT_RATE * settings.learning_rate})
        self._optimiser = torch.optim.Adam(groups, settings.learning_rate, betas=(0.9, 0.99), fused=True)

    def link(self, found: Links) -> None:
        """Take the known links and those of `found`, strongest first, that contradict none before them."""
        partition = Clustering(self.graph.entity_graph.tolist(), self.graph.entity_class.tolist())
        agreed = [partition.join(x, y) is None for x, y in found.pairs.tolist()]
        self.found = found.where(torch.tensor(agreed, dtype=torch.bool, device=found.pairs.device))
        self.links = known_links(self.graph).plus(self.found)
        pairs, strengths = self.links.both_ways()
        strength = strengths.new_zeros(len(self.own)).scatter_reduce_(0, pairs[:, 0], strengths, "amax")[:, None]
        classes = torch.tensor(partition.labels, device=strength.device)
        self._anchors = strength * self._codes[classes]
        if self.text:
            self.text.link(self.links)
        if self.convolution:
            self._role_anchors = normalize(self.convolution.players(strength * self._role_codes[classes]))

    def vectors(self, rows: Tensor | None = None) -> Tensor:
        """Unit vectors: of `rows` for a step of training, or else of all entities."""
        anchors, training = self._anchors, rows is not None
        rows = torch.arange(len(self.own), device=self.own.device) if rows is None else rows
        if not self.convolution:
            return unit((anchors + self.own if len(self.facts) else self.own).index_select(0, rows))
        inputs, roles = anchors + OWN_INPUT * self.own, self._role_anchors + self.roles
        if training:
            inputs, roles = inputs * self._kept(len(inputs), 1), roles * self._kept(*roles.shape)
        parts = [self.convolution(inputs, roles, rows)]
        if self.text:
            parts.append(self.text.trust[rows] * unit(self.own.index_select(0, rows)))
        return unit(torch.cat(parts, 1))

    def step(self) -> Tensor:
        """Returns the loss."""
        if len(self.facts) and not self.convolution:
            for _ in range(UNAIDED - 1):
                self._descend(self._graph_loss())
        loss = self._graph_loss()
        if self.text:
            loss = loss + TEXT_WEIGHT * self.text.loss(unit(self.own), self.settings.negatives)
        return self._descend(loss)

    def _descend(self, loss: Tensor) -> Tensor:
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        return loss.detach()

    def _graph_loss(self) -> Tensor:
        """Of a batch of links and a batch of facts."""
        size, negatives, graphs = self.settings.batch_size, self.settings.negatives, self.graph.entity_graph
        links, facts = self._sample(self.links.pairs, size), self._sample(self.facts, size)
        pools = [self._sample(rows, LINK_NEGATIVES * negatives) for rows in self.members]
        linked, ends = links.T.flatten(), facts[:, ::2].T.flatten()
        rows = [linked, ends, *pools]
        of_linked, of_ends, *of_pools = self.vectors(torch.cat(rows)).split([len(part) for part in rows])
        shifts = self.relations.index_select(0, facts[:, 1])
        # Rolled by half, each list holds the other end of every link or fact.
        of_partners, of_questions = of_linked.roll(len(links), 0), of_ends.roll(len(facts), 0)
        of_questions = of_questions + torch.cat([-shifts, shifts])
        loss = self.own.new_zeros(())
        for number, (pool, rivals) in enumerate(zip(pools, of_pools, strict=True)):
            if len(own := (graphs[linked] == number).nonzero()[:, 0]):
                queries, answers = of_partners.index_select(0, own), of_linked.index_select(0, own)
                clashes = linked[own, None] == torch.cat([linked[own], pool])
                loss = loss + losses.linked(queries, answers, torch.cat([answers, rivals]), clashes) / len(links)
            if len(own := (graphs[ends] == number).nonzero()[:, 0]):
                queries, answers = of_questions.index_select(0, own), of_ends.index_select(0, own)
                clashes = ends[own, None] == pool[:negatives]
                of_facts = losses.translational(queries, answers, rivals[:negatives], clashes)
                loss = loss + FACT_WEIGHT * of_facts / len(facts)
        return loss

    def _random(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.generator.device)

    def _kept(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.generator.device) > DROPOUT

    def _sample(self, rows: Tensor, size: int) -> Tensor:
        return rows[torch.randperm(len(rows), generator=self.generator, device=self.generator.device)[:size]]


def known_links(graph: Tensors) -> Links:
    """Each two entities of a class, once."""
    classes, order = graph.entity_class.sort(stable=True)
    x, y = sorted_tensor_join(classes, classes)
    return Links.given(torch.stack([order[x], order[y]], 1)[x < y])
