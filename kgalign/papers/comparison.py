"""What a run keeps to rank partners by their vectors. For relations this is AlignKGC's section 5.3 and appendix L."""

from typing import NamedTuple

import torch
from torch import Tensor

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.tensors import to_array
from kgalign.data.parameters.alignkgc import AlignKgcParameters
from kgalign.data.progress import log
from kgalign.papers.alignkgc.beliefs import best_partners
from kgalign.papers.alignkgc.signatures import overlaps
from kgalign.papers.alignment import Aligner
from kgalign.papers.links import Links
from kgalign.papers.profiles import adapted_names, relation_profiles
from kgalign.store.state import Arrays


class Vectors(NamedTuple):
    """What a method has learned, with a row for each entity or relation."""

    entities: Tensor
    relations: Tensor
    entity_profiles: Tensor
    """The rows by which entities are compared."""
    relation_names: Tensor | None = None
    """The text model's vectors, where the relations have names."""


def compare_graphs(graph: KnowledgeGraph, vectors: Vectors, spaces: Tensor, parameters: AlignKgcParameters) -> Arrays:
    """Return the tensors of a run: the vectors, the fields of both aligners, and the links that those find.

    `spaces` (graphs,) gives one label to graphs whose vectors can be compared.
    """
    log.info("Comparing the graphs")
    entities = Aligner.fit(vectors.entity_profiles, graph.entity_graphs, graph.entity_clusters, len(spaces))
    entity_links = entities.links(spaces)
    relations = _relation_aligner(graph, vectors, entity_links, len(spaces), parameters.shared_pairs_weight)
    assert relations.bonuses

    tensors = {
        "spaces": spaces,
        "entity_vectors": vectors.entities,
        "relation_vectors": vectors.relations,
        "relation_matches": relations.bonuses.pairs,
        "relation_bonuses": relations.bonuses.strengths,
    }
    for kind, aligner, links in (("entity", entities, entity_links), ("relation", relations, relations.links(spaces))):
        tensors[f"{kind}_profiles"] = aligner.profiles
        tensors[f"{kind}_best"] = aligner.best
        tensors[f"{kind}_mutual_best"] = links.pairs
        tensors[f"{kind}_mutual_best_scores"] = links.strengths
    return {name: to_array(tensor) for name, tensor in tensors.items()}


def _relation_aligner(
    graph: KnowledgeGraph, vectors: Vectors, entity_links: Links, graph_count: int, overlap_weight: float
) -> Aligner:
    """Fit an aligner on the relations' profiles and their overlaps. Names, if any, decide half of a similarity."""
    shares = _shared_pair_shares(graph, entity_links)
    profiles = relation_profiles(vectors.relations, vectors.entities, graph.facts) * (1 - overlap_weight) ** 0.5
    if vectors.relation_names is not None:
        silver = best_partners(shares.where(shares.pairs[:, 0] < shares.pairs[:, 1]), graph.relation_graphs)
        profiles = torch.cat([profiles, adapted_names(vectors.relation_names, silver).half()], 1) * 0.5**0.5
        overlap_weight /= 2
    bonuses = Links(shares.pairs, overlap_weight * shares.strengths)
    return Aligner.fit(profiles, graph.relation_graphs, graph.relation_clusters, graph_count, bonuses)


def _shared_pair_shares(graph: KnowledgeGraph, entity_links: Links) -> Links:
    """Return the Dice overlap of two relations' SO pairs under the known links and these, in both directions."""
    table = overlaps(
        to_array(graph.facts),
        to_array(graph.entity_graphs),
        to_array(graph.entity_clusters),
        to_array(entity_links.pairs),
    )
    pairs = torch.tensor(table[["start", "end"]].to_numpy(), device=graph.device).contiguous()
    shared = torch.tensor(table["shared"].to_numpy(), device=graph.device)
    sizes = torch.bincount(graph.facts[:, 1], minlength=graph.relation_count)
    return Links(pairs, 2 * shared / sizes[pairs].sum(1))
