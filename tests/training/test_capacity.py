import pytest

from kgalign import KgalignError, Settings
from kgalign.training import capacity
from kgalign.training.capacity import Size, memory_needed, require_room

SPELLING = Settings(text_model="ngrams")
MILLION = Size(2, 1_000_000, 4_000_000)


@pytest.mark.parametrize(
    ("size", "peak"),
    [
        (Size(5, 56_500, 138_500), 1.7e9),
        (Size(5, 565_000, 1_385_000), 7.8e9),
        (MILLION, 12.6e9),
        (Size(2, 10_000, 0, values=300_000, characters=2_790_000), 1.17e9),
        (Size(2, 10_000, 0, values=90_000, characters=6_360_000), 1.17e9),
        (Size(2, 10_000, 0, values=1_200_000, characters=11_160_000), 1.59e9),
        (Size(2, 40_000, 0, values=1_200_000, characters=11_160_000), 1.99e9),
    ],
)
def test_the_estimate_is_a_little_under_the_benchmarks_peaks(size, peak):
    assert 0.85 * peak < memory_needed(size, SPELLING) < peak


@pytest.mark.parametrize(("memory", "advice"), [(10e9, "try --set dimensions=50 "), (8e9, "; ingest fewer")])
def test_a_refusal_suggests_only_what_would_fit(monkeypatch, tmp_path, memory, advice):
    monkeypatch.setattr(capacity, "memory_here", lambda: memory)
    with pytest.raises(KgalignError, match=advice):
        require_room(MILLION, SPELLING, tmp_path)
