"""ComplEx on the merged graph, whose classes change as the alignment does."""

from dataclasses import replace

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.embeddings import Embeddings
from kgalign.complete.table import Table
from kgalign.compute.graph import Tensors
from kgalign.data.clusters import merged_facts
from kgalign.data.dataset import Rows
from kgalign.data.settings import Settings

BLOCK = 2**14


def merged(
    known: Tensors,
    facts: Rows,
    entity_classes: Rows,
    relation_classes: Rows,
    settings: Settings,
    earlier: Embeddings | None,
) -> Embeddings:
    """Embeddings for `facts` with each merged fact once. They go on from where the `earlier` ones are."""
    device = known.facts.device
    once = ~pd.DataFrame(merged_facts(facts, entity_classes, relation_classes)).duplicated().to_numpy()
    kept, entities, relations = (
        torch.tensor(rows, device=device) for rows in (facts[once], entity_classes, relation_classes)
    )
    graph = replace(known, facts=kept, entity_class=entities, relation_class=relations)
    if earlier is None:
        return Embeddings(graph, settings, torch.Generator(device).manual_seed(settings.seed))
    embeddings, before = Embeddings(graph, settings, earlier.generator), earlier.graph
    _carry(earlier.entities, before.entity_class, embeddings.entities, entities, known.facts[:, ::2].flatten())
    _carry(earlier.relations, before.relation_class, embeddings.relations, relations, known.facts[:, 1])
    return embeddings


def _carry(old: Table, old_classes: Tensor, new: Table, new_classes: Tensor, uses: Tensor) -> None:
    """A new class starts at the mean of its members' vectors, with each member's share of what Adagrad has seen."""
    weights = torch.bincount(uses, minlength=len(old_classes)) + 0.01

    def shares(classes: Tensor) -> Tensor:
        return (weights / weights.new_zeros(len(weights)).index_add_(0, classes, weights)[classes])[:, None]

    new.vectors.zero_()
    columns = old_classes, new_classes, shares(old_classes), shares(new_classes)
    for before, after, of_old, of_new in zip(*(column.split(BLOCK) for column in columns), strict=True):
        new.vectors.index_add_(0, after, old.vectors[before].mul_(of_new))
        new.squares.index_add_(0, after, old.squares[before].mul_(of_old))
