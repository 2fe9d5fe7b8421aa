"""Working out only a decision's surroundings gives what working out everything gives."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from random_runs import GRAPHS, ROWS, SEEDS, SIZE, links_and_clusters, random_run, run_of
from shops import KNOWN, a, b
from updates import stored

import kgalign
from kgalign.api.live.links import LiveLinks
from kgalign.data.arrays import pair_codes
from kgalign.data.clusters import first_members
from kgalign.data.dataset import empty_table, no_rows
from kgalign.data.source import Source
from kgalign.graphdb import catalogue, decisions, reading
from kgalign.graphdb.batching import Writer
from kgalign.match.resolver.run_links import RunLinks
from kgalign.match.resolver.scored_pairs import ScoredPairs
from kgalign.reviews.decisions import evaluate_decisions, pair_table
from kgalign.reviews.reviewed_run import apply_decisions, reviewed
from kgalign.store.run import Manifest


def whole_run(rng):
    run = random_run(rng)
    manifest = Manifest(source=Source(name="test", uid="0", fingerprint=""), settings=kgalign.Settings(), figures={})
    relations = empty_table({"graph": "str", "id": "str", "name": "str", "canon": "int64"})
    classes = {"entity_classes": ROWS, "relation_classes": ROWS[:0], "spaces": np.zeros(GRAPHS.max() + 1)}
    return replace(run, manifest=manifest, relations=relations, facts=no_rows(3), tensors=run.tensors | classes)


@settings(max_examples=12)
@given(SEEDS)
def test_an_open_run_follows_decisions_as_they_come_and_go(seed):
    rng = np.random.default_rng(seed)
    run = whole_run(rng)
    x, y = rng.permutation(list(combinations(ROWS, 2)))[:4].T
    table = pair_table(run.entities, x, y).assign(decision=rng.choice(["accept", "reject"], len(x)), duplicates=True)
    table = table.assign(x=x, y=y, pair=table.index.astype(str))
    live = LiveLinks(run, RunLinks.of(run, "entity"))
    for present, changed in (([0], 0), ([0, 1], 1), ([0, 1, 2], 2), ([1, 2], 0), ([1, 2, 3], 3)):
        own = table.take(present).reset_index(drop=True)
        live.follow(own, np.array([x[changed], y[changed]]))
        decided = evaluate_decisions(own, run.entities)
        links, clusters = links_and_clusters(apply_decisions(run, decided))
        labels, predicted = live.present(own)
        assert np.array_equal(labels, first_members(clusters))
        assert np.allclose(predicted.matrix(SIZE).toarray(), links.matrix(SIZE).toarray())
        assert set(live.rejected) == set(pair_codes(*decided.rejected.T))


@pytest.mark.parametrize(
    ("x", "y", "decision", "expected"),
    [(0, 1, "accept", [0, 0, 0, 1]), (0, 3, "accept", [0, 0, 0, 0]), (1, 2, "reject", [0, 0, 1, 2])],
)
def test_a_weak_member_stays_in_the_merged_graph_until_a_decision_splits_it_off(x, y, decision, expected):
    across = ScoredPairs(np.array([0, 1]), np.array([1, 2]), np.array([0.9, 0.45]))
    run = run_of(np.arange(4), across.where(np.zeros(2, bool)), across)
    run = replace(run, tensors=run.tensors | {"entity_classes": np.array([0, 0, 0, 1])})
    table = pair_table(run.entities, np.array([x]), np.array([y])).assign(decision=decision, duplicates=True)
    assert reviewed(run, table).tensors["entity_classes"].tolist() == expected


def test_the_edges_after_many_single_decisions_are_those_of_all_decisions_at_once(shop, database, cypher):
    rng = np.random.default_rng(0)
    numbers = [*range(5, 10), *KNOWN[:3]]
    made = []
    with kgalign.review(shop) as review:
        for step in range(24):
            pair = [f"a:{a(int(rng.choice(numbers)))}", f"b:{b(int(rng.choice(numbers)))}"]
            with suppress(kgalign.KgalignError):
                if step % 4 == 3:
                    review.forget(*made.pop(rng.integers(len(made))))
                elif step % 8 == 5:
                    review.split(pair[0])
                else:
                    review.decide(*pair, str(rng.choice(["accept", "reject"])))
                    made.append(pair)
        assert set(review.decisions()["decision"]) == {"accept", "reject"}
    one_by_one = stored(cypher, shop)
    decisions.mirror(Writer(database), shop, reading.entities(database, catalogue.require(database, shop)))
    assert stored(cypher, shop) == one_by_one
