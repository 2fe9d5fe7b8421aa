from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import SMALL_MODEL, read
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize
from worlds import train, world

from benchmarks.generate import Sizes, generate
from kgalign import Settings
from kgalign.compute import search
from kgalign.results.predictions import propose
from kgalign.text import encoder, quantised

CPU = torch.device("cpu")


def units(count, seed=0, width=32):
    return normalize(torch.randn(count, width, generator=torch.Generator().manual_seed(seed)))


@given(st.integers(1, 3000), st.integers(1, 1500), st.integers(1, 6))
def test_the_quick_searches_find_what_sorting_does(n, m, k):
    left = units(n)
    right = units(m, 1)
    scores = left @ right.T
    for own, rows in zip((scores, scores.T), search.nearest_both_ways(left, right, k, Settings().search), strict=True):
        wanted = own.topk(min(k, own.shape[1])).values
        assert torch.allclose(own.gather(1, rows), wanted, atol=1e-6)
        assert torch.equal(search.top_k(own, k).scores, wanted)


@pytest.mark.skipif(not search.HAS_INDEX, reason="FAISS is not used on macOS")
def test_the_index_finds_nearly_every_noisy_copy():
    candidates = units(6000, width=60)
    found = search.nearest_by_index(normalize(candidates + 0.6 * units(6000, 1, 60)), candidates, 3, Settings().search)
    assert (found.rows[:, 0] == torch.arange(6000)).float().mean() > 0.97


def test_the_ways_of_large_graphs_align_small_ones_as_well(monkeypatch):
    seen = world(size=1000, names=True)
    usual = {"text_model": "ngrams", "dimensions": 16, "max_epochs": 3, "device": "cpu"}
    exact = seen.tops(train(seen.graph, Settings(**usual))).query("matched")["right"].mean()
    limits = {
        "negatives": 100,
        "search.max_exact_pairs": 300,
        "search.max_unindexed_rows": 300,
        "matching.blocking.search.max_exact_pairs": 300,
        "matching.blocking.search.max_unindexed_rows": 300,
        "matching.names.long_ngrams_from": 300,
        "completion.epochs.max_shuffled_entities": 300,
    }
    settings = Settings.checked(**usual, **limits)
    run = train(seen.graph, settings)
    assert seen.tops(run).query("matched")["right"].mean() > exact - 0.02 > 0.9

    every = propose(run, 40).facts
    few_queries = Settings.checked(**usual, **{"completion.proposals.max_queries": 1})
    promising = propose(replace(run, manifest=run.manifest.model_copy(update={"settings": few_queries})), 40).facts
    assert len(every) == 80
    assert len(every.merge(promising, on=["start", "relation", "end"])) > len(every) / 2
    assert promising["confidence"].mean() > every["confidence"].mean() - 0.01


@pytest.mark.skipif(not quantised.is_available(), reason="needs a processor with AVX2")
def test_eight_bits_keep_the_names_vectors(monkeypatch, tmp_path):
    names = [
        f"{first} {last}" for first in ("Ada", "Saint-Étienne", "1984") for last in ("Lovelace", "Москва", "of Rome")
    ]
    monkeypatch.setattr(encoder, "product_dtype", lambda device: torch.float32)
    found = []
    for many in (1, 100):
        monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path / str(many)))
        monkeypatch.setattr(encoder, "MIN_NAMES_TO_QUANTISE", many)
        found.append(encoder.encode(names, SMALL_MODEL, CPU).float())
    assert not torch.equal(*found)
    assert torch.linalg.vecdot(*found).min() > 0.99


def test_the_generator_is_seeded_and_skewed(tmp_path):
    sizes = Sizes(graphs=3, entities=2000, facts=8000, relations=20)
    unstated = generate(tmp_path / "one", sizes)
    generate(tmp_path / "two", sizes)
    dataset = read(tmp_path / "one")
    assert dataset.fingerprint() == read(tmp_path / "two").fingerprint()
    assert (len(dataset.entities), len(dataset.facts), len(unstated) > 8000) == (6000, 24000, True)
    degrees = np.bincount(dataset.facts[:, ::2].ravel())
    names = dataset.entities["name"].to_numpy()[dataset.links]
    assert degrees.max() > 5 * np.median(degrees)
    assert 0 < (names[:, 0] == names[:, 1]).mean() < 0.3
