"""ComplEx embeddings of several graphs, in which the members of a cluster share one vector."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.complete import complex as complex_model
from kgalign.complete.table import AlignmentLoss, Table, TableState
from kgalign.compute import distributed
from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import reduced
from kgalign.compute.tensors import to_array
from kgalign.data.progress import track
from kgalign.data.settings import Settings
from kgalign.store.state import State

Kind = Literal["entity", "relation"]
AlignmentLosses = Sequence[tuple[Kind, AlignmentLoss]]
"""Each loss with the table whose rows it pulls together."""


class EmbeddingsState(State):
    entities: TableState
    relations: TableState
    generator: np.ndarray


class Embeddings:
    """The tables `entities` and `relations` have a row for each of the graph's clusters."""

    def __init__(self, graph: KnowledgeGraph, settings: Settings, generator: torch.Generator | None = None) -> None:
        """With no `generator`, random numbers start from the seed of the settings."""
        self.graph = graph
        self.settings = settings
        self.generator = generator or torch.Generator(graph.device).manual_seed(settings.seed)
        self.dtype = product_dtype(graph.device)
        # Where there is no relation, nothing is ever learned, and wide vectors would only fill the run.
        width = 2 * settings.dimensions if len(graph.relation_clusters) else 2
        self.entities = self._new_table(graph.entity_clusters, width)
        self.relations = self._new_table(graph.relation_clusters, 2 * width)
        if not settings.reciprocal:
            self.relations.vectors[:, width:] = complex_model.mirrored(self.relations.vectors)[:, width:]
        self.rows_by_graph = [graph.entity_clusters[graph.entity_graphs == n] for n in graph.entity_graphs.unique()]
        """The rows of `entities` that stand for each graph's entities."""
        self._position_among_negatives = torch.full_like(
            self.entities.vectors[:, 0], complex_model.NO_NEGATIVE, dtype=torch.long
        )

    def state(self) -> EmbeddingsState:
        generator = to_array(self.generator.get_state())
        return EmbeddingsState(entities=self.entities.state(), relations=self.relations.state(), generator=generator)

    def restore(self, state: EmbeddingsState) -> None:
        self.entities.restore(state.entities)
        self.relations.restore(state.relations)
        self.generator.set_state(torch.tensor(state.generator))

    def entity_vectors(self) -> Tensor:
        """Return a vector for each entity, shape (entities, 2d)."""
        return self.entities.learned[self.graph.entity_clusters]

    def entity_units(self, width: int | None = None) -> Tensor:
        """Return a unit vector for each entity, on the CPU. With a `width`, they are principal components."""
        units = normalize(self.entities.learned)
        if width is not None:
            units = reduced(units, width)
        return units.cpu()[self.graph.entity_clusters.cpu()]

    def relation_vectors(self) -> Tensor:
        """Return each relation's two vectors side by side, shape (relations, 4d)."""
        return self.relations.learned[self.graph.relation_clusters]

    def epoch(self, graph: KnowledgeGraph, alignment: AlignmentLosses, title: str) -> float:
        """Make one pass over the edges of a graph with the same clusters, on AlignKGC's eq. 16.

        Return the mean cross-entropy of a query.
        """
        tables = {"entity": self.entities, "relation": self.relations}
        alignment_steps = self.settings.completion.epochs.alignment_steps
        batches = self._batches(graph)
        total = torch.zeros((), device=graph.device)
        for number, (candidates, batch) in enumerate(track(batches, title), 1):
            total += self.step(batch, self._draw_negatives(candidates))
            # This spreads the alignment steps evenly over the epoch.
            if number * alignment_steps % len(batches) < alignment_steps:
                for kind, loss in alignment:
                    tables[kind].proximal_step(loss, 1 / alignment_steps)
        return float(total) / (2 * graph.fact_count)

    def step(self, facts: Tensor, negatives: Tensor) -> Tensor:
        """Train on `facts` (n, 3) and `negatives` (k,), given as rows of the tables, and return the cross-entropy.

        Under torchrun each process computes the gradients of its own part of the facts, and all take the same step.
        """
        settings = self.settings
        batch = self._look_up(facts[distributed.own_rows(len(facts))], negatives)
        own = complex_model.gradients(batch, settings.regulariser, settings.regularisation, self.dtype)
        cross_entropy = distributed.summed(own.cross_entropy)
        to_negatives = distributed.summed(own.negatives)
        to_ends = distributed.gathered(own.ends, len(facts)).flatten(0, 1)
        to_relations = distributed.gathered(own.relations, len(facts)).flatten(1)
        if not settings.reciprocal:
            to_relations = to_relations + complex_model.mirrored(to_relations)

        self.entities.step(torch.cat([facts[:, ::2].flatten(), negatives]), torch.cat([to_ends, to_negatives]))
        self.relations.step(facts[:, 1].contiguous(), to_relations)
        return cross_entropy

    def permutation(self, size: int) -> Tensor:
        return torch.randperm(size, generator=self.generator, device=self.generator.device)

    def _new_table(self, clusters: Tensor, width: int) -> Table:
        settings = self.settings
        return Table(len(clusters.unique()), width, settings.learning_rate, self.generator, settings.initial_spread)

    def _look_up(self, facts: Tensor, negatives: Tensor) -> complex_model.Batch:
        ends = facts[:, ::2].flatten()
        positions = self._position_among_negatives
        positions[negatives] = torch.arange(len(negatives), device=facts.device)
        false_negatives = positions[ends].view(-1, 2).flip(1)
        positions.index_fill_(0, negatives, complex_model.NO_NEGATIVE)
        return complex_model.Batch(
            self.entities.vectors.index_select(0, ends).unflatten(0, (-1, 2)),
            self.relations.vectors.index_select(0, facts[:, 1]).unflatten(1, (2, -1)),
            self.entities.vectors.index_select(0, negatives),
            false_negatives,
        )

    def _batches(self, graph: KnowledgeGraph) -> list[tuple[Tensor, Tensor]]:
        """Deal the facts into batches of one graph each. Return each batch after the rows of its graph's entities.

        A negative from another graph may be the answer's own counterpart, and would push the graphs apart.
        """
        order = self.permutation(graph.fact_count)
        facts = graph.clustered_facts()[order]
        fact_graphs = graph.entity_graphs[graph.facts[order, 0]]
        size = min(self.settings.batch_size, len(facts) // self.settings.completion.epochs.min_steps + 1)
        batches = []
        for number, candidates in enumerate(self.rows_by_graph):
            batches += [(candidates, batch) for batch in facts[fact_graphs == number].split(size) if len(batch)]
        return [batches[n] for n in self.permutation(len(batches)).tolist()]

    def _draw_negatives(self, candidates: Tensor) -> Tensor:
        """Return distinct random candidates. Where there are very many, one is drawn from each stratum of them."""
        count = self.settings.negatives
        if len(candidates) <= max(self.settings.completion.epochs.max_shuffled_entities, 2 * count):
            return candidates[self.permutation(len(candidates))[:count]]
        device = candidates.device
        stratum_size = len(candidates) // count
        start = torch.randint(len(candidates), (1,), generator=self.generator, device=device)
        offsets = torch.randint(stratum_size, (count,), generator=self.generator, device=device)
        return candidates[(start + stratum_size * torch.arange(count, device=device) + offsets) % len(candidates)]
