import numpy as np
import pytest
from helpers import read, tsv, write_files

from kgalign import KgalignError, Split
from kgalign.data.clusters import connected_clusters
from kgalign.data.splits import hold_out


def as_set(*arrays):
    return {tuple(row) for rows in arrays for row in rows.tolist()}


@pytest.fixture
def triple(tmp_path):
    files = {f"{g}/facts.tsv": tsv("subject relation object", [(n, n % 10, n + 1) for n in range(99)]) for g in "abc"}
    for pair in ("a b", "a c", "b c"):
        files[f"links/{pair.replace(' ', '-')}.tsv"] = tsv(pair, [(n, n) for n in range(100)])
        files[f"relation-links/{pair.replace(' ', '-')}.tsv"] = tsv(pair, [(n, n) for n in range(10)])
    return read(write_files(tmp_path, files))


def test_own_files_hold_nothing_out_by_default(triple):
    assert hold_out(triple, Split()).fingerprint() == triple.fingerprint()


def test_each_pair_of_graphs_reveals_its_share_and_implied_links_are_not_scored(triple):
    split = hold_out(triple, Split(known_links=0.3))
    assert np.unique(split.links // 100, axis=0, return_counts=True)[1].tolist() == [30, 30, 30]
    label = connected_clusters(300, split.links)
    assert as_set(split.held_out.links) == {(x, y) for x, y in as_set(triple.links) if label[x] != label[y]}
    assert len(split.held_out.links) < 210


def test_a_relation_is_revealed_in_all_its_graphs_or_none(triple):
    split = hold_out(triple, Split(known_relation_links=0.2))
    assert (len(split.relation_links), len(split.held_out.relation_links)) == (6, 24)
    assert not set(split.relation_links.flat) & set(split.held_out.relation_links.flat)


def test_folds_of_facts_are_60_30_10_and_lose_nothing(triple):
    split = hold_out(triple, Split(split_facts=True))
    folds = split.facts, split.held_out.validation_facts, split.held_out.test_facts
    assert [len(fold) for fold in folds] == [3 * 59, 3 * 30, 3 * 10]
    assert as_set(*folds) == as_set(triple.facts)
    with pytest.raises(KgalignError, match="own folds"):
        hold_out(split, Split(split_facts=True))


def test_the_seed_decides_the_split(triple):
    first, again, other = (hold_out(triple, Split(known_links=0.5, seed=seed)).fingerprint() for seed in (1, 1, 2))
    assert first == again != other
