"""Keys and never-differ rules overrule any score."""

import numpy as np
import pandas as pd
import pytest

from kgalign.data.dataset import NO_PAIRS
from kgalign.data.rules.rule import Column, Rule
from kgalign.data.settings import Settings
from kgalign.data.source import Source
from kgalign.match.pairs import Pairs
from kgalign.match.resolver import Resolver
from kgalign.match.resolver.constraints import Constraints
from kgalign.reviews.decisions import evaluate_decisions, pair_table
from kgalign.reviews.reviewed_run import apply_decisions
from kgalign.store.run import Manifest, Run


def links(kinds, values, logits, known=(), rejected=()):
    """Resolve rows such as "a1" of the graph a. `values` has each one's cells for the rules of these `kinds`."""
    ids = sorted(values)
    entities = pd.DataFrame({"graph": [own[0] for own in ids], "id": ids, "name": ""})
    cells = [
        (row, str(number), value)
        for row, own in enumerate(ids)
        for number, cell in enumerate(values[own].split("|"))
        for value in cell.split(";")
    ]
    graphs, graph_names = pd.factorize(entities["graph"])
    rules = [
        Rule(kind=kind, columns=tuple(Column(graph=graph, heading=str(number)) for graph in graph_names))
        for number, kind in enumerate(kinds.split())
    ]
    constraints = Constraints.read(rules, entities, pd.DataFrame(cells, columns=["entity", "attribute", "value"]))

    def rows(pair):
        return tuple(map(ids.index, pair.split()))

    labels = np.arange(len(ids))
    for x, y in map(rows, known):
        labels[y] = x
    apart = np.array([*map(rows, rejected)]) if rejected else NO_PAIRS
    resolver = Resolver(graphs, labels, apart, constraints=constraints, links_equal_keys=True)
    scores = dict.fromkeys(zip(*resolver.key_candidates, strict=True), -30.0)
    scores |= {rows(pair): logit for pair, logit in logits.items()}
    x, y = np.array(list(scores), np.int64).reshape(-1, 2).T
    allowed = resolver.allows(x, y)
    pairs = Pairs(x, y, graphs).where(allowed)
    probabilities = resolver.probabilities(pairs, np.array(list(scores.values()), float)[allowed])
    table = resolver.confidences(resolver.known_links + pairs.links(probabilities, 0)).toarray()
    return {f"{ids[x]} {ids[y]}": round(float(table[x, y]), 2) for x, y in np.argwhere(np.triu(table) >= 0.5)}


@pytest.mark.parametrize(
    ("other", "is_linked"), [("1973-02-25", True), ("1973-02-26", False), ("n/a", True), ("x;25 Feb 1973", True)]
)
def test_only_values_that_are_there_and_read_differently_keep_a_pair_apart(other, is_linked):
    assert bool(links("never-differ", {"a1": "25/02/1973", "b1": other}, {"a1 b1": 30})) == is_linked


def test_a_pair_that_is_ruled_out_does_not_compete():
    assert links("never-differ", {"a1": "x", "b1": "y", "b2": ""}, {"a1 b1": 30, "a1 b2": 9}) == {"a1 b2": 1}


def test_no_chain_over_a_third_graph_joins_different_values():
    values = {"a1": "x", "b1": "", "c1": "y"}
    assert links("never-differ", values, {"a1 b1": 30, "b1 c1": 30}).keys() in ({"a1 b1"}, {"b1 c1"})
    assert links("never-differ", values, {"b1 c1": 30}, known=["a1 b1"]) == {"a1 b1": 1}


def test_an_equal_key_beats_any_rival_and_chains_with_other_keys():
    values = {"a1": "x|", "b1": "x|p", "b2": "|", "c1": "|p"}
    assert links("key key", values, {"a1 b2": 30}) == {"a1 b1": 1, "a1 c1": 1, "b1 c1": 1}


def test_a_key_links_nothing_if_it_is_repeated_disputed_or_contradicted():
    assert not links("key", {"a1": "x", "a2": "x", "b1": "x"}, {})
    assert links("key", {"a1": "x", "a2": "x", "b1": "x"}, {"a2 b1": 9}) == {"a2 b1": 1}
    assert not links("key key", {"a1": "x|p", "b1": "x|", "b2": "|p"}, {})
    assert not links("key never-differ", {"a1": "x|p", "b1": "x|q"}, {})


def test_known_links_and_rejections_go_before_a_key():
    values = {"a1": "x", "b1": "x", "b2": "y", "b3": ""}
    assert links("key", values, {}, known=["a1 b2"]) == {"a1 b2": 1}
    assert links("key", values, {"a1 b3": 9}, rejected=["a1 b1"]) == {"a1 b3": 1}


def test_an_acceptance_after_training_drops_a_link_that_would_chain_different_values():
    entities = pd.DataFrame({"graph": [*"aabc"], "id": [*"0123"], "name": "", "canon": range(4)})
    attributes = pd.DataFrame({"entity": [0, 1, 3], "attribute": "born", "value": ["1990", "1973", "1980"]})
    rules = (Rule(kind="never-differ", columns=tuple(Column(graph=graph, heading="born") for graph in "ac")),)
    tensors = {
        "entity_links": np.array([[2, 3]]),
        "entity_confidences": np.array([0.99]),
        "constraints": Constraints.read(rules, entities, attributes).cells,
    }
    source = Source(name="test", uid="0", fingerprint="")
    run = Run(Manifest(source=source, settings=Settings(), figures={}, rules=rules), entities, None, None, tensors)
    accepted = pair_table(entities, np.array([1]), np.array([2])).assign(decision="accept")
    after = apply_decisions(run, evaluate_decisions(accepted, entities)).tensors
    assert after["entity_links"][after["entity_confidences"] > 0.001].tolist() == [[1, 2]]
