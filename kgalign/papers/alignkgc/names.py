"""What AlignKGC takes from names (section 4.4): equal names share a vector, and the nearest names attract."""

from itertools import pairwise

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.table import AlignmentLoss
from kgalign.compute.products import mutual_best, product_blocks
from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.data.settings import Settings
from kgalign.match.resolver import Clustering
from kgalign.papers.links import Links
from kgalign.papers.partners import unmatched_pairs
from kgalign.text import centring
from kgalign.text.encoder import encode


def clusters_with_equal_names(entities: pd.DataFrame, rejected: Rows = NO_PAIRS) -> Rows:
    """Return the entities' clusters, joined by equal names unless a name is ambiguous or a link speaks against."""
    named = entities[entities["name"] != ""]
    ambiguous = named["name"][named.duplicated(["graph", "name"])]
    names = named["name"][~named["name"].isin(ambiguous)].sort_values(kind="stable")
    clustering = Clustering(entities["graph"].tolist(), entities["canon"].tolist(), rejected)
    for (x, name), (y, next_name) in pairwise(names.items()):
        if name == next_name:
            clustering.join(x, y)
    clusters: Rows = pd.Series(clustering.labels).factorize()[0]
    return clusters


def as_words(names: pd.Series) -> pd.Series:
    """Return relations' names as a text model knows them: birthPlace and birth_place become "birth place"."""
    return names.str.replace(r"(?<=[a-z])(?=[A-Z])|_", " ", regex=True).str.lower()


def name_vectors(names: pd.Series, graphs: Tensor, settings: Settings) -> Tensor:
    """Return the `centred` vectors that the text model gives the names."""
    encoded = encode(names[names != ""].tolist(), settings.text_model, graphs.device)
    return centred(encoded.to(graphs.device), names, graphs, settings.centring_prior)


def centred(encoded: Tensor, names: pd.Series, graphs: Tensor, prior: float) -> Tensor:
    """Return a unit vector for each name, less what its graph's names share, such as their language.

    `encoded` has a row for each name that is not empty. An empty name gets zeros.
    """
    is_named = torch.tensor((names != "").to_numpy(), device=graphs.device)
    vectors = encoded.new_zeros(len(names), encoded.shape[1])
    vectors[is_named] = encoded
    means = centring.graph_means(vectors, graphs, int(graphs.max()) + 1, prior)
    return centring.centred(vectors, graphs, means)


def name_loss(vectors: Tensor, graphs: Tensor, clusters: Tensor, weight: float) -> AlignmentLoss:
    """Return eq. 17 over clusters. Only mutual nearest names count, since all pairs would draw everything together."""
    nearest = Links.none(graphs.device)
    for _, _, left, right in unmatched_pairs(graphs, clusters, vectors.any(1)):
        x, y, cosines = mutual_best(product_blocks(vectors[left], vectors[right]))
        nearest = nearest.plus(Links(torch.stack([left[x], right[y]], 1), cosines).where(cosines > 0))
    return AlignmentLoss(clusters[nearest.pairs], weight * nearest.strengths)
