"""Names to vectors. Each distinct name is encoded once for each revision of a model, and kept in the user's cache."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgalign.compute.hardware import product_dtype
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log, track
from kgalign.store import files
from kgalign.text import models as text_models
from kgalign.text import quantised

MAX_TOKENS = 32  # of a name, with the model's special tokens but without its prompt
TOKENS = 1536  # in a batch
MANY = 1000  # names, from which 8 bits repay their set-up
MAX_DRIFT = 0.3  # of a unit vector in 8 bits from the exact one, which is a cosine of 0.955
PROBE = ["Paris", "water", "1984", "Москва", "東京"]  # names on which a model is tried


def encode(names: Sequence[str], model: str, device: torch.device) -> Tensor:
    """(len(names), d) unit vectors in half precision, on the CPU."""
    encoder = cache(partial(Encoder, model, device))
    if text_models.identity(model) is None:
        encoder()  # fetches the model, whose revision is known from then on
    identity = text_models.identity(model) or model
    # A hash as the key keeps the user's names themselves out of the shared cache.
    keys = {name: hashlib.sha256(f"{identity}\n{name}".encode()).digest() for name in names}
    path = files.cache() / files.ENCODED_NAMES
    try:
        with closing(sqlite3.connect(path, timeout=60)) as stored:
            files.restrict(path)
            stored.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            found: dict[str, bytes] = {}
            for name, key in keys.items():
                if row := stored.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone():
                    found[name] = row[0]
            if missing := sorted(keys.keys() - found.keys()):
                log.info("Encoding %s names with %s (%s are cached)", f"{len(missing):,}", model, f"{len(found):,}")
                for batch in _encoded(missing, encoder()):
                    found |= batch
                    with stored:
                        rows = [(keys[name], vector) for name, vector in batch.items()]
                        stored.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    except sqlite3.Error as error:
        raise KgalignError(f"{path}: {error}; it is only a cache, and can be deleted") from error
    joined = bytearray().join(found[name] for name in names)
    return torch.from_numpy(np.frombuffer(joined, np.float16).reshape(len(names), -1))


def _encoded(names: list[str], encoder: "Encoder") -> Iterator[dict[str, bytes]]:
    with text_models.failures_reported(encoder.model):
        if len(names) >= MANY:
            encoder.quantise()
        # A batch holds names of one length, so no arithmetic is spent on padding.
        by_length = groupby(sorted(zip(encoder.lengths(names), names, strict=True)), key=lambda pair: pair[0])
        tokens = TOKENS if encoder.device.type == "cpu" else 16 * TOKENS
        groups = [([name for _, name in group], max(tokens // max(length, 1), 1)) for length, group in by_length]
        batches = [group[n : n + size] for group, size in groups for n in range(0, len(group), size)]
        for batch in track(batches, "Names"):
            yield {name: unit.tobytes() for name, unit in zip(batch, encoder.units(batch), strict=True)}


class Encoder:
    """A sentence-transformers model, set up for names. All names take the same route, with the same prompt."""

    def __init__(self, model: str, device: torch.device) -> None:
        self.model, self.device = model, device
        text_models.load(model, text_models.SENTENCE_TRANSFORMERS, self._load)

    def _load(self, source: str, **options: Any) -> None:
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.base.modules import Router, Transformer

        text_models.require_sentence_encoder(self.model)
        dtype = product_dtype(self.device)
        network = SentenceTransformer(source, device=str(self.device), model_kwargs={"dtype": dtype}, **options)
        text_models.note_fetched(self.model)
        # A model that has only now been fetched could not be looked at before.
        text_models.require_sentence_encoder(self.model)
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
        if len(np.unique(self.units(PROBE), axis=0)) == 1:
            raise ValueError("it gives every name the same vector")

    def _prepare(self, transformer: Any) -> None:
        """Cut names at MAX_TOKENS after the prompt, or at the model's own limit if that is lower."""
        tokenizer = transformer.tokenizer
        text_models.require_vocabulary(tokenizer)
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        prompt_tokens = len(tokenizer.tokenize(self._options.get("prompt", "")))
        transformer.max_seq_length = min(transformer.max_seq_length, MAX_TOKENS + prompt_tokens)

    def quantise(self) -> None:
        """Switch to 8 bits where the processor gains by that, unless the model then fails or gives other vectors."""
        if (self.device.type, product_dtype(self.device)) != ("cpu", torch.float32) or not quantised.is_available():
            return
        exact = self.units(PROBE)
        # Some models, such as T5, read the weights of the layers that are replaced.
        with suppress(AttributeError, RuntimeError, TypeError, ValueError):
            run = partial(self._network.encode, batch_size=8, show_progress_bar=False, **self._options)
            quantised.quantise(self._network, run)
            if np.linalg.norm(self.units(PROBE) - exact, axis=1).max() < MAX_DRIFT:
                return
        text_models.load(self.model, text_models.SENTENCE_TRANSFORMERS, self._load)

    def lengths(self, names: list[str]) -> Iterator[int]:
        """Yield each name's number of tokens, or 1 where the model pads nothing, as with static embeddings."""
        for start in range(0, len(names), TOKENS):
            part = names[start : start + TOKENS]
            mask = self._network.preprocess(part, **self._options).get("attention_mask")
            yield from [1] * len(part) if mask is None else mask.sum(1).tolist()

    def units(self, names: list[str]) -> np.ndarray:
        """Return one L2-normalised row for each name, in half precision."""
        vectors = self._network.encode(
            names, batch_size=len(names), convert_to_tensor=True, show_progress_bar=False, **self._options
        )
        if not vectors.isfinite().all():
            raise ValueError("its vectors hold numbers that are not finite")
        return torch.nn.functional.normalize(vectors.float()).half().cpu().numpy()
