"""Encoding names as vectors. Each is encoded once for each revision of a model, and kept in the user's cache."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgalign.compute.hardware import product_dtype
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log, track
from kgalign.store import files
from kgalign.text import models, quantised

MAX_TOKENS = 32  # A name is cut here. This counts the model's special tokens, and not its prompt.
CPU_BATCH_TOKENS = 1536
GPU_BATCH_TOKENS = 16 * CPU_BATCH_TOKENS
NAMES_PER_TOKENISATION = 1536
MIN_NAMES_TO_QUANTISE = 1000  # From this many names on, 8 bits repay the time that they take to set up.
MAX_DRIFT = 0.3  # A unit vector in 8 bits may be this far from the exact one, which is a cosine of 0.955.
TEST_NAMES = ["Paris", "water", "1984", "Москва", "東京"]
CACHE_TIMEOUT_SECONDS = 60

_KEPT_ENCODERS: ContextVar[dict[str, "Encoder"]] = ContextVar("encoders")


def encode(names: Sequence[str], model: str, device: torch.device) -> Tensor:
    """Return a unit vector for each name, shape (names, dimensions), in half precision and on the CPU."""
    encoder = None
    if models.identity(model) is None:
        encoder = _encoder(model, device)  # This fetches the model, whose revision is known from then on.
    with _opened_cache(models.identity(model) or model) as cache:
        vectors = cache.look_up(set(names))
        if missing := sorted(set(names) - vectors.keys()):
            log.info("Encoding %s names with %s (%s are cached)", f"{len(missing):,}", model, f"{len(vectors):,}")
            for batch in _encoded(missing, encoder or _encoder(model, device)):
                cache.add(batch)
                vectors |= batch
    joined = bytearray().join(vectors[name] for name in names)
    return torch.from_numpy(np.frombuffer(joined, np.float16).reshape(len(names), -1))


@contextmanager
def keeping_encoders(encoders: dict[str, "Encoder"]) -> Iterator[None]:
    """Within the block, a model that has to be loaded is kept in `encoders`, and taken from there the next time."""
    token = _KEPT_ENCODERS.set(encoders)
    try:
        yield
    finally:
        _KEPT_ENCODERS.reset(token)


def _encoder(model: str, device: torch.device) -> "Encoder":
    encoders = _KEPT_ENCODERS.get({})
    if model not in encoders:
        encoders[model] = Encoder(model, device)
    return encoders[model]


@dataclass(frozen=True)
class _Cache:
    """The vectors that one revision of a model has given, as bytes."""

    database: sqlite3.Connection
    model_identity: str

    def look_up(self, names: Iterable[str]) -> dict[str, bytes]:
        vectors = {}
        for name in names:
            row = self.database.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(name)]).fetchone()
            if row:
                vectors[name] = row[0]
        return vectors

    def add(self, vectors: dict[str, bytes]) -> None:
        rows = [(self._key(name), vector) for name, vector in vectors.items()]
        with self.database:
            self.database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _key(self, name: str) -> bytes:
        """Return a hash, which keeps the user's names themselves out of the shared cache."""
        return hashlib.sha256(f"{self.model_identity}\n{name}".encode()).digest()


@contextmanager
def _opened_cache(model_identity: str) -> Iterator[_Cache]:
    path = files.cache() / files.ENCODED_NAMES
    try:
        with closing(sqlite3.connect(path, timeout=CACHE_TIMEOUT_SECONDS)) as database:
            files.restrict(path)
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield _Cache(database, model_identity)
    except sqlite3.Error as error:
        raise KgalignError(f"{path}: {error}; it is only a cache, and can be deleted") from error


def _encoded(names: list[str], encoder: "Encoder") -> Iterator[dict[str, bytes]]:
    """Yield the names' vectors batch by batch, so that an interrupted run keeps those that it has."""
    with models.failures_reported(encoder.model):
        if len(names) >= MIN_NAMES_TO_QUANTISE:
            encoder.quantise()
        for batch in track(_batches(names, encoder), "Names"):
            yield {name: vector.tobytes() for name, vector in zip(batch, encoder.unit_vectors(batch), strict=True)}


def _batches(names: list[str], encoder: "Encoder") -> list[list[str]]:
    """Group names of one length in tokens, so that no arithmetic is spent on padding."""
    batch_tokens = CPU_BATCH_TOKENS if encoder.device.type == "cpu" else GPU_BATCH_TOKENS
    by_length = defaultdict[int, list[str]](list)
    for name, length in zip(names, encoder.lengths(names), strict=True):
        by_length[length].append(name)
    batches = []
    for length, group in sorted(by_length.items()):
        size = max(batch_tokens // max(length, 1), 1)
        batches += [group[start : start + size] for start in range(0, len(group), size)]
    return batches


class Encoder:
    """A sentence-transformers model, set up for names. All names take the same route, with the same prompt."""

    def __init__(self, model: str, device: torch.device) -> None:
        self.model = model
        self.device = device
        models.load(model, models.SENTENCE_TRANSFORMERS, self._load)

    def _load(self, source: str, **options: Any) -> None:
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.base.modules import Router, Transformer

        models.require_sentence_encoder(self.model)
        dtype = product_dtype(self.device)
        network = SentenceTransformer(source, device=str(self.device), model_kwargs={"dtype": dtype}, **options)
        models.note_fetched(self.model)
        # A model that has only now been fetched could not be looked at before.
        models.require_sentence_encoder(self.model)
        self._network: Any = network.to(dtype)
        self._options: dict[str, str] = {}
        if network.default_prompt_name:
            self._options["prompt"] = network.prompts[network.default_prompt_name] or ""
        first = network[0]
        if isinstance(first, Router) and first.default_route is None:
            self._options["task"] = "document" if "document" in first.sub_modules else next(iter(first.sub_modules))
        for module in network.modules():
            if isinstance(module, Transformer) and module.tokenizer is not None:
                self._prepare(module)
        if len(np.unique(self.unit_vectors(TEST_NAMES), axis=0)) == 1:
            raise ValueError("it gives every name the same vector")

    def _prepare(self, transformer: Any) -> None:
        """Cut names at MAX_TOKENS after the prompt, or at the model's own limit if that is lower."""
        tokenizer = transformer.tokenizer
        models.require_vocabulary(tokenizer)
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        prompt_tokens = len(tokenizer.tokenize(self._options.get("prompt", "")))
        transformer.max_seq_length = min(transformer.max_seq_length, MAX_TOKENS + prompt_tokens)

    def quantise(self) -> None:
        """Switch to 8 bits where the processor gains by that, unless the model then fails or gives other vectors."""
        multiplies_in_fp32 = self.device.type == "cpu" and product_dtype(self.device) == torch.float32
        if not multiplies_in_fp32 or not quantised.is_available():
            return
        exact = self.unit_vectors(TEST_NAMES)
        # Some models, such as T5, read the weights of the layers that are replaced.
        with suppress(AttributeError, RuntimeError, TypeError, ValueError):
            run = partial(self._network.encode, batch_size=8, show_progress_bar=False, **self._options)
            quantised.quantise(self._network, run)
            if np.linalg.norm(self.unit_vectors(TEST_NAMES) - exact, axis=1).max() < MAX_DRIFT:
                return
        models.load(self.model, models.SENTENCE_TRANSFORMERS, self._load)

    def lengths(self, names: list[str]) -> Iterator[int]:
        """Yield each name's number of tokens, or 1 where the model pads nothing, as with static embeddings."""
        for start in range(0, len(names), NAMES_PER_TOKENISATION):
            part = names[start : start + NAMES_PER_TOKENISATION]
            mask = self._network.preprocess(part, **self._options).get("attention_mask")
            yield from [1] * len(part) if mask is None else mask.sum(1).tolist()

    def unit_vectors(self, names: list[str]) -> np.ndarray:
        """Return one L2-normalised row for each name, shape (names, dimensions), in half precision."""
        vectors = self._network.encode(
            names, batch_size=len(names), convert_to_tensor=True, show_progress_bar=False, **self._options
        )
        if not vectors.isfinite().all():
            raise ValueError("its vectors hold numbers that are not finite")
        return torch.nn.functional.normalize(vectors.float()).half().cpu().numpy()
