"""What a run keeps to rank partners by their vectors. For relations this is AlignKGC's section 5.3 and appendix L."""

from itertools import combinations

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.compute.graph import Tensors
from kgalign.papers.alignkgc.beliefs import Beliefs, best_partners
from kgalign.papers.alignkgc.signatures import overlaps
from kgalign.papers.alignment import Aligner, relation_profiles

MATCHED = 1 / 3  # the part of two relations' similarity that their matching SO pairs decide


def compared(
    known: Tensors, entities: Tensor, relations: Tensor, profiles: Tensor, names: Tensor | None, spaces: Tensor
) -> dict[str, np.ndarray]:
    """`profiles` are the entities', `names` the relations' name vectors, and `spaces` the graphs' labels."""
    of_entities = Aligner.fit(profiles, known.entity_graph, known.entity_class, len(spaces))
    pairs = [(a, b) for a, b in combinations(range(len(spaces)), 2) if spaces[a] == spaces[b]]
    links = torch.cat([known.facts[:0, :2], *(torch.stack(of_entities.links(a, b)[:2], 1) for a, b in pairs)])
    matched = _matched_shares(known, links)
    views, bonus = relation_profiles(relations, entities, known.facts) * (1 - MATCHED) ** 0.5, MATCHED
    if names is not None:
        silver = best_partners(matched.where(matched.pairs[:, 0] < matched.pairs[:, 1]), known.relation_graph)
        views, bonus = torch.cat([views, adapted_names(names, silver).half()], 1) * 0.5**0.5, bonus / 2
    matches = Beliefs(matched.pairs, bonus * matched.strengths)
    of_relations = Aligner.fit(views, known.relation_graph, known.relation_class, len(spaces), matches)
    stored = {"spaces": spaces, "relation_matches": matches.pairs, "relation_bonuses": matches.strengths}
    for kind, vectors, aligner in (("entity", entities, of_entities), ("relation", relations, of_relations)):
        stored |= {f"{kind}_vectors": vectors, f"{kind}_profiles": aligner.profiles, f"{kind}_best": aligner.best}
    return {name: tensor.cpu().numpy() for name, tensor in stored.items()}


def adapted_names(names: Tensor, silver: Beliefs) -> Tensor:
    """Eq. 18: unit vectors in which believed pairs are closer. The directions in which they differ are shrunk.

    Minimising the equation itself would map all names to one point.
    """
    names = names.float()
    x, y = names[silver.pairs].unbind(1)
    gaps = (x - y) * (silver.strengths.sqrt() * (x.any(1) & y.any(1)))[:, None]
    spreads, directions = torch.linalg.eigh(gaps.T @ gaps)
    return normalize(names @ directions * (1 + spreads).rsqrt())


def _matched_shares(known: Tensors, links: Tensor) -> Beliefs:
    """For two relations, in both directions, the share of all their SO pairs that match."""
    given = (part.cpu().numpy() for part in (known.facts, known.entity_graph, known.entity_class, links))
    found = torch.tensor(overlaps(*given)[["start", "end", "shared"]].to_numpy()).to(links)
    sizes = torch.bincount(known.facts[:, 1], minlength=len(known.relation_graph))
    return Beliefs(found[:, :2].contiguous(), 2 * found[:, 2] / sizes[found[:, :2]].sum(1))
