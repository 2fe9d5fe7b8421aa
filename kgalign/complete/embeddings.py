"""ComplEx embeddings of several graphs, in which the members of a class share one vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.complete import complex as complex_model
from kgalign.complete.table import Pull, Table
from kgalign.compute import distributed as team
from kgalign.compute.graph import Tensors
from kgalign.compute.hardware import product_dtype
from kgalign.compute.search import reduced
from kgalign.data.progress import track
from kgalign.data.settings import Settings

MIN_STEPS = 32  # in an epoch; a small dataset gets smaller batches
SHUFFLED = 50_000
PULLS = 4  # in an epoch


class Embeddings:
    def __init__(self, graph: Tensors, settings: Settings, generator: torch.Generator) -> None:
        self.graph, self.settings, self.generator = graph, settings, generator
        self.dtype = product_dtype(generator.device)
        width, rate, spread = 2 * settings.dimensions, settings.learning_rate, settings.initial_spread
        self.entities = Table(len(graph.entity_class.unique()), width, rate, generator, spread)
        self.relations = Table(len(graph.relation_class.unique()), 2 * width, rate, generator, spread)
        if not settings.reciprocal:
            self.relations.vectors[:, width:] = complex_model.mirrored(self.relations.vectors)[:, width:]
        self.pools = [graph.entity_class[graph.entity_graph == n] for n in graph.entity_graph.unique()]
        self._position = torch.full((len(self.entities.vectors),), -1, device=generator.device)

    def entity_vectors(self) -> Tensor:
        return self.entities.vectors[self.graph.entity_class]

    def entity_units(self, width: int | None = None) -> Tensor:
        """Unit vectors on the CPU, perhaps in the `width` directions that matter most."""
        units = normalize(self.entities.vectors)
        return (units if width is None else reduced(units, width)).cpu()[self.graph.entity_class.cpu()]

    def relation_vectors(self) -> Tensor:
        return self.relations.vectors[self.graph.relation_class]

    def epoch(self, facts: Tensor, terms: Sequence[tuple[Table, Pull]], title: str) -> float:
        """One pass over `facts` (n, 3) on AlignKGC's eq. 16, with `terms` as its alignment losses. Returns the loss."""
        batches = self._batches(facts)
        loss = torch.zeros((), device=facts.device)
        for number, (pool, batch) in enumerate(track(batches, title), 1):
            loss += self.step(batch, self._drawn(pool))
            if number * PULLS % len(batches) < PULLS:
                for table, term in terms:
                    table.pull(term, 1 / PULLS)
        return float(loss) / (2 * len(facts))

    def _batches(self, facts: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Facts as rows of the tables, each batch from one graph, with that graph's entities to draw negatives from.

        A negative from another graph may be the answer's own counterpart, and would push the graphs apart.
        """
        s, r, o = facts[self.shuffled(len(facts))].T
        rows = torch.stack([self.graph.entity_class[s], self.graph.relation_class[r], self.graph.entity_class[o]], 1)
        size = min(self.settings.batch_size, len(facts) // MIN_STEPS + 1)
        batches = []
        for number, pool in enumerate(self.pools):
            own = rows[self.graph.entity_graph[s] == number]
            batches += [(pool, batch) for batch in own.split(size) if len(batch)]
        return [batches[n] for n in self.shuffled(len(batches)).tolist()]

    def _drawn(self, pool: Tensor) -> Tensor:
        """Distinct negatives. Of a large pool, one from each stretch: shuffling it would take longer than the step."""
        count, device = self.settings.negatives, pool.device
        if len(pool) <= max(SHUFFLED, 2 * count):
            return pool[self.shuffled(len(pool))[:count]]
        stretch = len(pool) // count
        start = torch.randint(len(pool), (1,), generator=self.generator, device=device)
        within = torch.randint(stretch, (count,), generator=self.generator, device=device)
        return pool[(start + stretch * torch.arange(count, device=device) + within) % len(pool)]

    def step(self, batch: Tensor, negatives: Tensor) -> Tensor:
        """Returns the loss. No shape depends on the data, so a GPU never waits for the host."""
        ends, relations = batch[:, ::2].flatten(), batch[:, 1].contiguous()
        self._position[negatives] = torch.arange(len(negatives), device=batch.device)
        clashes = self._position[ends].view(-1, 2).flip(1)
        self._position.index_fill_(0, negatives, -1)
        own = team.share(len(batch))
        loss, to_ends, to_relations, to_negatives = complex_model.gradients(
            self.entities.vectors.index_select(0, ends[2 * own.start : 2 * own.stop]).unflatten(0, (-1, 2)),
            self.relations.vectors.index_select(0, relations[own]).unflatten(1, (2, -1)),
            self.entities.vectors.index_select(0, negatives),
            clashes[own],
            self.settings.regularisation,
            self.dtype,
            self.settings.regulariser,
        )
        loss, to_negatives = team.summed(loss), team.summed(to_negatives)
        to_ends, to_relations = team.joined(to_ends, len(batch)), team.joined(to_relations, len(batch))
        self.entities.descend(torch.cat([ends, negatives]), torch.cat([to_ends.flatten(0, 1), to_negatives]))
        to_relations = to_relations.flatten(1)
        if not self.settings.reciprocal:
            to_relations = to_relations + complex_model.mirrored(to_relations)
        self.relations.descend(relations, to_relations)
        return loss

    def shuffled(self, size: int) -> Tensor:
        return torch.randperm(size, generator=self.generator, device=self.generator.device)
