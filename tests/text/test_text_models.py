"""Small models of each kind, built here with random weights."""

import json
import os
import shutil
import socket
import subprocess
import sys
from itertools import product

import pytest
import torch
import transformers
from helpers import SMALL_MODEL, write_files
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.base.modules import Router, Transformer
from sentence_transformers.sentence_transformer.modules import BoW, Pooling, StaticEmbedding

from kgalign import KgalignError
from kgalign.papers.alignkgc import fine_tuning as tuning
from kgalign.text import encoder, models

CPU = torch.device("cpu")
WORDS = ["paris", "water", "dog", "cat", "big", "red", "old", "new", "york", "find"]
VOCABULARY = {token: number for number, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
NAMES = ["dog", "big red cat", "old cat", "new york"]
SIZES = {"vocab_size": len(VOCABULARY), "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)


def with_tokenizer(network, folder, **options):
    network.save_pretrained(folder)
    transformers.BertTokenizer(VOCABULARY, **options).save_pretrained(folder)
    return str(folder)


def plain(folder, kind=transformers.BertModel, **options):
    return with_tokenizer(kind(transformers.BertConfig(**SIZES, intermediate_size=16, **options)), folder)


def saved(folder, modules, **options):
    SentenceTransformer(modules=modules, device="cpu", **options).save(str(folder), create_model_card=False)
    return str(folder)


def bert_modules(folder, **options):
    return [Transformer(plain(folder.with_name("bert"), **options)), Pooling(16)]


def static_modules():
    return [StaticEmbedding(transformers.BertTokenizer(VOCABULARY), embedding_dim=16)]


def routed(folder, default):
    router = Router({"query": static_modules(), "document": bert_modules(folder)}, default, allow_empty_key=False)
    return saved(folder, [router])


def decoder(folder):
    network = transformers.GPT2Model(transformers.GPT2Config(**SIZES))
    return with_tokenizer(network, folder, pad_token=None, eos_token="[SEP]")


WORKING = {
    "plain": plain,
    "no padding token": decoder,
    "static": lambda folder: saved(folder, static_modules()),
    "bag of words": lambda folder: saved(folder, [BoW(WORDS)]),
    "short": lambda folder: saved(folder, bert_modules(folder, max_position_embeddings=8)),
    "long prompt": lambda folder: saved(
        folder, bert_modules(folder), prompts={"query": "find " * 40}, default_prompt_name="query"
    ),
    "router": lambda folder: routed(folder, "query"),
    "router with no default": lambda folder: routed(folder, None),
}


@pytest.mark.parametrize("kind", WORKING)
def test_a_model_gives_the_vectors_that_its_library_does(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(encoder, "product_dtype", lambda device: torch.float32)
    model = WORKING[kind](tmp_path / "model")
    found = encoder.encode([*NAMES, "dog " * 500, " "], model, CPU).float()
    library = SentenceTransformer(model, device="cpu")
    if kind == "no padding token":
        library.tokenizer.pad_token = "[PAD]"
    options = {"task": "document"} if kind == "router with no default" else {}
    wanted = library.encode(NAMES, convert_to_tensor=True, normalize_embeddings=True, **options)
    torch.testing.assert_close(found[: len(NAMES)], wanted, atol=1e-3, rtol=0)
    assert found.isfinite().all()


@pytest.mark.parametrize("kind", WORKING)
def test_a_model_works_in_bf16_too(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(encoder, "product_dtype", lambda device: torch.bfloat16)
    assert len(encoder.encode(NAMES, WORKING[kind](tmp_path / "model"), CPU).unique(dim=0)) == len(NAMES)


def test_a_model_that_cannot_take_8_bits_encodes_many_names_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "product_dtype", lambda device: torch.float32)
    sizes = transformers.T5Config(vocab_size=len(VOCABULARY), d_model=32, d_ff=8192, d_kv=8, num_layers=1, num_heads=2)
    model = with_tokenizer(transformers.T5EncoderModel(sizes), tmp_path / "model")
    names = [" ".join(words) for words in product(WORDS, repeat=3)]
    wanted = SentenceTransformer(model, device="cpu").encode(
        names[:5], convert_to_tensor=True, normalize_embeddings=True
    )
    torch.testing.assert_close(encoder.encode(names, model, CPU)[:5].float(), wanted, atol=1e-3, rtol=0)


def classifier(folder):
    return plain(folder, transformers.BertForSequenceClassification, num_labels=1)


def cross_encoder(folder):
    CrossEncoder(classifier(folder.with_name("bert")), device="cpu").save(str(folder), create_model_card=False)


def with_own_code(folder):
    plain(folder)
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    config = json.dumps({"model_type": "own", "auto_map": classes})
    write_files(folder, {"config.json": config, "own.py": "raise SystemExit('the code was run')"})


def with_own_module(folder):
    modules = json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Module"}])
    write_files(folder, {"modules.json": modules, "own.py": "raise SystemExit('the code was run')"})


def without_tokenizer(folder):
    plain(folder)
    for file in folder.glob("tokenizer*"):
        file.unlink()


def with_cut_weights(folder):
    plain(folder)
    (folder / "model.safetensors").write_bytes(b"cut")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (classifier, "a cross-encoder or a classifier"),
        (cross_encoder, "a CrossEncoder"),
        (with_own_code, "needs code of its own"),
        (with_own_module, "needs code of its own"),
        (without_tokenizer, "no vocabulary|processing class"),
        (with_cut_weights, "header"),
        (lambda folder: None, "no such folder"),
        (lambda folder: write_files(folder, {"notes.txt": ""}), "config.json"),
    ],
)
def test_a_model_that_cannot_encode_names_is_refused_in_one_line(tmp_path, build, cause):
    build(tmp_path / "model")
    with pytest.raises(KgalignError, match=rf"^cannot load the text model .*({cause}).*--no-text$"):
        encoder.encode(NAMES, str(tmp_path / "model"), CPU)


def test_fine_tuning_keeps_to_a_short_limit(tmp_path):
    model = tuning._Encoder(plain(tmp_path, max_position_embeddings=8))
    assert model.vectors(["dog " * 50, "cat"], 2).shape == (2, tuning.WIDTH)


def test_a_new_revision_or_a_changed_folder_encodes_the_names_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "hub"))
    repository, folder, found = tmp_path / "hub" / "models--sentence-transformers--tiny", tmp_path / "model", []
    for revision in ("a" * 40, "b" * 40):
        shutil.copytree(saved(folder, static_modules()), repository / "snapshots" / revision)
        write_files(repository, {"refs/main": revision})
        found.append(encoder.encode(NAMES, "tiny", CPU))
        assert torch.equal(found[-1], encoder.encode(NAMES, str(folder), CPU))
    assert not torch.equal(*found)


def test_a_plain_model_in_the_cache_counts_once_the_hub_was_asked_for_its_other_files(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "hub"))
    repository = write_files(tmp_path / "hub" / "models--made--plain", {"refs/main": "a" * 40})
    plain(repository / "snapshots" / ("a" * 40))
    assert models.identity("made/plain") is None
    models.note_fetched("made/plain")
    assert models.identity("made/plain").endswith("a" * 40)
    assert encoder.encode(NAMES, "made/plain", CPU).shape == (len(NAMES), 16)


def test_a_cached_model_loads_without_asking_the_hub():
    encoder.Encoder(SMALL_MODEL, CPU)
    code = f"""
import torch
from kgalign.text import encoder
from kgalign.papers.alignkgc import fine_tuning as tuning
encoder.encode(["dog"], {SMALL_MODEL!r}, torch.device("cpu"))
tuning._Encoder({SMALL_MODEL!r})
"""
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}", "no_proxy": "*"}
        subprocess.run([sys.executable, "-c", code], env=environment, check=True, timeout=180)
        silent_hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent_hub.accept()
