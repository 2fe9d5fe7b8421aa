"""What AlignKGC takes from names (section 4.4): exact matches merge, and the nearest names pull."""

from itertools import pairwise

import pandas as pd
import torch
from torch import Tensor

from kgalign.complete.table import Pull
from kgalign.compute.search import graph_pairs, mutual_best, product_blocks
from kgalign.data.dataset import NO_PAIRS, Rows
from kgalign.match.resolver import Clustering
from kgalign.text import centring
from kgalign.text.encoder import encode

# A graph's mean name is trusted as if this many zero vectors had gone into it too.
MEAN_PRIOR = 20


def merge_equal_names(entities: pd.DataFrame, rejected: Rows = NO_PAIRS) -> pd.DataFrame:
    """Join the classes of entities that bear one name, unless that name is ambiguous or a link speaks against."""
    named = entities[entities["name"] != ""]
    ambiguous = named["name"][named.duplicated(["graph", "name"])]
    named = named[~named["name"].isin(ambiguous)].sort_values("name", kind="stable")
    partition = Clustering(entities["graph"].tolist(), entities["canon"].tolist())
    for pair in rejected.tolist():
        partition.keep_apart(*pair)
    for (x, name), (y, next_name) in pairwise(zip(named.index.tolist(), named["name"].tolist(), strict=True)):
        if name == next_name:
            partition.join(x, y)
    return entities.assign(canon=pd.Series(partition.labels).factorize()[0])


def as_words(names: pd.Series) -> pd.Series:
    """Relations' names as a text model knows them: birthPlace and birth_place are "birth place"."""
    return names.str.replace(r"(?<=[a-z])(?=[A-Z])|_", " ", regex=True).str.lower()


def name_vectors(names: pd.Series, graphs: Tensor, model: str) -> Tensor:
    return centred(encode(names[names != ""].tolist(), model, graphs.device).to(graphs.device), names, graphs)


def centred(encoded: Tensor, names: pd.Series, graphs: Tensor) -> Tensor:
    """(names, d) unit vectors, less what a graph's names share, such as their language; 0 for an empty name."""
    named = torch.tensor((names != "").to_numpy(), device=graphs.device)
    vectors = encoded.new_zeros(len(names), encoded.shape[1])
    vectors[named] = encoded
    means = centring.graph_means(vectors, graphs, int(graphs.max()) + 1, MEAN_PRIOR)
    return centring.centred(vectors, graphs, means)


def name_pull(vectors: Tensor, graphs: Tensor, classes: Tensor) -> Pull:
    """Eq. 17, over classes. Only mutual nearest names pull: all pairs would draw everything together."""
    pairs, weights = [classes.new_empty(0, 2)], [torch.empty(0, device=classes.device)]
    for a, b, left, right in graph_pairs(graphs, vectors.any(1)):
        left = left[~torch.isin(classes[left], classes[graphs == b])]
        right = right[~torch.isin(classes[right], classes[graphs == a])]
        if len(left) and len(right):
            x, y, cosines = mutual_best(product_blocks(vectors[left], vectors[right]))
            pairs.append(torch.stack([classes[left[x]], classes[right[y]]], 1)[cosines > 0])
            weights.append(cosines[cosines > 0])
    return Pull(torch.cat(pairs), torch.cat(weights))
