from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import same_tensors, training_graph
from scipy.sparse import block_diag, csr_array, random_array
from torch.nn.functional import normalize
from worlds import told, train, world, write_texts

from kgalign import KgalignError, Settings
from kgalign.complete.queries import KnownAnswers
from kgalign.data.parameters.jeans import TextParameters
from kgalign.io.corpora.loading import read_texts
from kgalign.papers.jeans.association import associations, linked_contexts
from kgalign.papers.jeans.induction import in_one_space, mutual_neighbours
from kgalign.papers.jeans.layers import SparseLayer
from kgalign.papers.links import Links
from kgalign.results.rankers import Rankers


def jeans(made, files=None, **settings):
    graph = made.graph
    texts = read_texts(files, graph.entities, "utf-8") if files else None
    small = {"method": "jeans", "device": "cpu", "dimensions": 32, "negatives": 32}
    return train(graph, Settings(**small | settings), texts)


def accuracy(made, run):
    """Return the hits at 1 of the entities that have a counterpart and no known link."""
    rankers = Rankers(run)
    ranker = rankers.links("entity")
    things = made.things(run)
    candidates = rankers.members("entity", rankers.graph_names[-1])
    rows = rankers.members("entity", "g0")
    has_counterpart = np.isin(things[rows], things[candidates])
    rows = rows[has_counterpart & ~np.isin(ranker.clusters[rows], ranker.clusters[candidates])]
    right = []
    for block, scores in ranker.scores(rows, candidates):
        right += (things[block] == things[candidates[scores.argmax(1)]]).tolist()
    return np.mean(right)


def without_facts(made):
    return replace(made, dataset=replace(made.dataset, facts=made.dataset.facts[:0]))


def right_translations(run):
    return (run.lexicon["word"].str[2:] == run.lexicon["translation"].str[2:]).sum()


def test_a_sparse_layer_has_the_product_and_the_gradient_of_its_matrix():
    table = random_array((7, 5), density=0.4, rng=0)
    vectors = torch.randn(5, 3, requires_grad=True)
    ours = SparseLayer(table, torch.device("cpu"))(vectors)
    dense = torch.tensor(table.toarray()).float() @ vectors
    assert torch.allclose(ours, dense, atol=1e-6)
    assert torch.allclose(*(torch.autograd.grad(side.square().sum(), vectors)[0] for side in (ours, dense)), atol=1e-5)


def test_procrustes_and_mutual_neighbours_undo_the_rotations_of_a_chain_of_graphs():
    generator = torch.Generator().manual_seed(0)
    points = normalize(torch.randn(200, 8, generator=generator))
    vectors = torch.cat([points @ torch.linalg.qr(torch.randn(8, 8, generator=generator)).Q for _ in range(3)])
    graphs = torch.arange(600) // 200
    seeds = torch.arange(60)
    # The second graph is tied to the first only by way of the third.
    given = torch.cat([torch.stack([seeds, seeds + 400], 1), torch.stack([seeds + 200, seeds + 400], 1)])
    rotated = in_one_space(vectors, graphs, Links.given(given), centring_prior=20, inertia=1)
    found = mutual_neighbours(rotated, graphs, Links.given(given), torch.zeros(3), Settings())
    assert len(found.pairs) > 450
    assert (found.pairs[:, 0] % 200 == found.pairs[:, 1] % 200).all()


def test_the_graphs_alone_align_and_self_learning_adds_to_it():
    made = world(400, known=0.12, held=1, stated=0.8)
    whole, once = (accuracy(made, jeans(made, without=part)) for part in ("", "self-learning"))
    assert whole > 0.8
    assert whole > once + 0.1


def test_the_translational_model_aligns_with_no_gcn_and_ranks_facts():
    made = world(100, known=0.5, held=1, stated=0.9)
    run = jeans(made, without="gcn", max_epochs=1)
    assert accuracy(made, run) > 0.5
    facts = torch.tensor(run.facts)
    assert Rankers(run).facts.ranks(facts, KnownAnswers(facts)).median() <= 10


def test_three_graphs_share_one_space():
    made = world(150, graphs=3, known=0.4, held=1, stated=0.9)
    assert accuracy(made, jeans(made, max_epochs=2)) > 0.8


@pytest.mark.parametrize("marked", [False, True])
def test_text_and_a_lexicon_align_entities_with_no_facts_and_no_links(tmp_path, marked):
    made = without_facts(world(60, known=0, names=not marked, held=1))
    run = jeans(made, write_texts(made, tmp_path, marked=marked))
    assert accuracy(made, run) > 0.8
    assert right_translations(run) > 0.8 * max(30, len(run.lexicon))
    counts = {"entities": 60, "mentioned": 60, "mentions": 2400, "marked": 2400 * marked}
    assert run.manifest.figures["mentions"] == {"g0": counts, "g1": counts}


def test_text_helps_where_facts_are_few(tmp_path):
    made = world(100, known=0.2, names=True, held=1, degree=1, stated=0.6)
    assert accuracy(made, jeans(made, write_texts(made, tmp_path))) > accuracy(made, jeans(made)) + 0.3


def test_facts_that_are_told_once_in_long_sentences_align_entities(tmp_path):
    made, files = told(world(200, held=1, stated=0.9), tmp_path, {"g0": 1, "g1": 1})
    assert accuracy(made, jeans(made, files, without="graph", max_epochs=2)) > 0.8


def test_one_graphs_sentences_meet_the_others_facts(tmp_path):
    made, files = told(world(200, held=1, stated=0.9), tmp_path, {"g0": 1})
    assert accuracy(made, jeans(made, files, max_epochs=2)) > 0.8


def test_linked_contexts_keep_the_products_over_the_links():
    weights = random_array((6, 40), density=0.6, rng=0).tocsr()
    links = Links(torch.tensor([[n, n + 20] for n in range(15)]), torch.linspace(0.2, 1, 15))
    vectors = linked_contexts(weights, links, 2**16, torch.Generator().manual_seed(0)).numpy()
    dense = weights.toarray()
    by_link = (dense[:, :15] + dense[:, 20:35]) * links.strengths.numpy()
    assert np.allclose(vectors @ vectors.T, by_link @ by_link.T, atol=1e-5)


def test_associations_are_the_mutual_information_within_each_graph():
    counts = random_array((4, 5), density=0.7, rng=0).toarray()
    both = csr_array(block_diag([counts, 10 * counts]).toarray())
    found = associations(both, np.arange(8) // 4, TextParameters(count_exponent=0)).toarray()
    expected = np.log((counts * counts.sum() / np.outer(counts.sum(1), counts.sum(0).clip(1e-9))).clip(1))
    assert np.allclose(found, block_diag([expected, expected]).toarray(), atol=1e-5)


@pytest.mark.parametrize("width", [12, 40])
def test_pretrained_vectors_of_two_spaces_translate_words_that_the_corpus_hardly_has(tmp_path, width):
    made = without_facts(world(30, known=0, names=True, held=1))
    rng = np.random.default_rng(0)
    files = write_texts(made, tmp_path, uses=3)
    assert right_translations(jeans(made, files, max_epochs=1)) == 0
    meanings = rng.normal(size=(90, width))
    for graph in ("g0", "g1"):
        vectors = meanings @ np.linalg.qr(rng.normal(size=(width, width))).Q
        rows = (f"{graph}w{n} {' '.join(map(str, vector))}\n" for n, vector in enumerate(vectors))
        files.vectors[graph] = tmp_path / f"{graph}.vec"
        files.vectors[graph].write_text("".join(rows))
    assert right_translations(jeans(made, files, max_epochs=1)) >= 27


def test_other_ids_and_another_row_order_give_the_very_same_model(tmp_path):
    made = world(40, names=True)
    data = made.dataset
    files = write_texts(made, tmp_path, uses=5)
    order = np.lexsort((np.random.default_rng(0).random(len(data.entities)), data.entities["graph"]))
    row = np.argsort(order)
    entities = data.entities.iloc[order].reset_index(drop=True).assign(id=data.entities["id"])
    facts = np.c_[row[data.facts[:, 0]], data.facts[:, 1], row[data.facts[:, 2]]][::-1]
    other = replace(made, dataset=replace(data, entities=entities, facts=facts, links=row[data.links]))
    assert training_graph(other.dataset).entities["name"].tolist() != data.entities["name"].tolist()
    assert same_tensors(*(jeans(one, files, max_epochs=2) for one in (made, other)))


def test_with_nothing_to_go_on_it_says_so():
    with pytest.raises(KgalignError, match="nothing to start from"):
        jeans(world(30, known=0))
    with pytest.raises(KgalignError, match="neither facts nor text"):
        jeans(world(30), without="graph")
