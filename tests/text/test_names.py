import pandas as pd
import pytest
import torch
from helpers import SMALL_MODEL

from kgalign import KgalignError, Settings
from kgalign.compute import hardware
from kgalign.papers.alignkgc.names import clusters_with_equal_names, name_loss, name_vectors
from kgalign.text import encoder

CPU = torch.device("cpu")


def test_each_distinct_name_is_encoded_once(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path))
    encoded = []
    real = encoder._encoded
    monkeypatch.setattr(encoder, "_encoded", lambda names, *rest: encoded.append(names) or real(names, *rest))
    first = encoder.encode(["dog", "puppy", "dog", "x " * 10_000], SMALL_MODEL, CPU)
    second = encoder.encode(["tax law", "dog"], SMALL_MODEL, CPU)
    encoder.encode(["puppy"], SMALL_MODEL, CPU)
    assert encoded == [["dog", "puppy", "x " * 10_000], ["tax law"]]
    assert torch.equal(first[0], second[1])
    assert first[0] @ first[1] > 0.7 > 0.3 > first[0] @ second[0]
    assert b"puppy" not in (tmp_path / "names.sqlite").read_bytes()
    assert (tmp_path / "names.sqlite").stat().st_mode & 0o077 == 0


def test_a_model_that_does_not_load_is_one_line(tmp_path):
    with pytest.raises(KgalignError, match=r"^cannot load the text model[^\n]*--no-text$"):
        encoder.encode(["dog"], str(tmp_path), CPU)


def test_equal_names_merge_unless_ambiguous_empty_or_against_a_known_link():
    names = {"a": ["Rome", "Paris", "Paris", "", "Bern"], "b": ["Rome", "Paris", "", "Bern", "Berne"]}
    entities = pd.DataFrame([(graph, name) for graph in names for name in names[graph]], columns=["graph", "name"])
    clusters = clusters_with_equal_names(entities.assign(canon=[0, 1, 2, 3, 4, 5, 6, 7, 8, 4]))
    assert [list(rows) for rows in entities.groupby(clusters).groups.values() if len(rows) > 1] == [[0, 5], [4, 9]]


def test_only_mutual_nearest_names_without_a_partner_pull():
    names = pd.Series(["dog", "tax law", "", "car", "a puppy", "laws on tax", "", "automobile"])
    graphs = torch.arange(8) // 4
    vectors = name_vectors(names, graphs, Settings(text_model=SMALL_MODEL))
    pairs, cosines = name_loss(vectors, graphs, torch.tensor([0, 1, 2, 3, 4, 5, 3, 7]), weight=1)
    assert pairs.tolist() == [[0, 4], [1, 5]]
    assert (cosines > 0.5).all()


@pytest.mark.parametrize(("flag", "dtype"), [("avx2", torch.float32), ("avx512_bf16", torch.bfloat16)])
def test_bf16_is_used_only_on_hardware_that_has_it(monkeypatch, flag, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {flag: True})
    assert hardware.product_dtype(CPU) == dtype


def test_a_missing_device_is_named():
    with pytest.raises(KgalignError, match="no device cuda:99"):
        hardware.choose_device("cuda:99")
