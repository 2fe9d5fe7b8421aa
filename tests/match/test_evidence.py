import numpy as np
import pandas as pd
import torch
from helpers import training_graph
from worlds import SYLLABLES, world

from kgalign.data.arrays import nonzeros, same_cluster_matrix, symmetric_matrix
from kgalign.data.dataset import NO_PAIRS, Dataset, no_rows
from kgalign.data.parameters.matching import FittingParameters, NeighbourParameters
from kgalign.data.settings import Settings
from kgalign.match.adjacency import Adjacency
from kgalign.match.entities import Entities
from kgalign.match.features.collection import EvidenceCollection
from kgalign.match.features.translation import Translation
from kgalign.match.holdout import LinkHoldout
from kgalign.match.matches import Context
from kgalign.match.overlap import FactOverlap
from kgalign.match.pairs import Pairs


def test_under_known_links_the_overlap_is_what_cypher_counts():
    graph = world(known=0.6).graph
    links = same_cluster_matrix(graph.entities["canon"].to_numpy())
    common = FactOverlap(Adjacency.of(graph), links, NeighbourParameters()).common.toarray()[::2, ::2]
    expected = np.zeros((12, 12))
    expected[graph.overlaps["left"], graph.overlaps["right"]] = graph.overlaps["shared"]
    assert expected.sum() > 100
    assert np.array_equal(common, expected)


def test_the_held_out_links_for_training_and_for_validation_share_no_entity():
    known = world(graphs=4, known=0.7).graph.entities["canon"].to_numpy()
    visible, training, validation = LinkHoldout.draw(known, FittingParameters(), np.random.default_rng(0))
    whole = same_cluster_matrix(visible) + training + validation
    assert np.array_equal(whole.toarray(), same_cluster_matrix(known).toarray())
    assert 0 < validation.nnz < training.nnz
    assert not set(known[nonzeros(training)[0]]) & set(known[nonzeros(validation)[0]])


def test_a_script_is_learned_from_links_and_a_wrong_link_does_not_vouch_for_itself():
    rng, size = np.random.default_rng(0), 600
    words = rng.integers(len(SYLLABLES), size=(size, 4))
    latin = ["".join(SYLLABLES[n] for n in word) for word in words]
    chinese = ["".join(chr(0x4E00 + n) for n in word) for word in words]
    table = pd.DataFrame({"graph": np.repeat(["a", "b"], size), "id": range(2 * size), "name": latin + chinese})
    table = table.astype("str")
    no_values = pd.DataFrame(columns=["entity", "attribute", "value"]).astype({"entity": "int64"})
    graph = training_graph(Dataset(table, table[:0], no_rows(3), no_values, NO_PAIRS, NO_PAIRS))
    entities = Entities(graph, Adjacency.of(graph), Settings(text_model="ngrams"), torch.device("cpu"))

    x = np.arange(500)
    y = size + np.r_[np.roll(x[:50], 1), x[50:]]
    links = symmetric_matrix(x, y, 1, 2 * size)
    context = Context(entities.adjacency, entities.resolver, links, links)
    translation = EvidenceCollection(entities).require(Translation)
    translation.fit(context, entities.parameters.fitting.rounds_before_translation, rng)

    def cosines(x, y):
        return translation.compute(Pairs(x, y, entities.graphs), context)["translation"]

    unlinked = cosines(np.arange(500, size).repeat(size), np.tile(np.arange(size, 2 * size), 100)).reshape(100, size)
    assert (unlinked.argmax(1) == np.arange(500, size)).mean() > 0.8
    assert cosines(x[:50], y[:50]).mean() < 0.3 * cosines(x[50:], y[50:]).mean()
