"""Names to vectors. Each distinct name is encoded once for each model, and kept in the user's cache."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from kgalign.core import files
from kgalign.core.errors import KgalignError
from kgalign.core.progress import log, track
from kgalign.learn import quantised
from kgalign.learn.hardware import product_dtype

MAX_TOKENS = 32
TOKENS = 1536  # in a batch
MANY = 1000  # names, from which 8 bits repay their set-up


def encode(names: Sequence[str], model: str, device: torch.device) -> Tensor:
    """(len(names), d) unit vectors in half precision, on the CPU."""
    identity = _identity(model)
    # A hash as the key keeps the user's names themselves out of the shared cache.
    keys = {name: hashlib.sha256(f"{identity}\n{name}".encode()).digest() for name in names}
    path = files.cache() / "names.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            found: dict[str, bytes] = {}
            for name, key in keys.items():
                if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone():
                    found[name] = row[0]
            if missing := sorted(keys.keys() - found.keys()):
                log.info("Encoding %s names with %s (%s are cached)", f"{len(missing):,}", model, f"{len(found):,}")
                for batch in _encoded(missing, model, device):
                    found |= batch
                    with cache:
                        rows = [(keys[name], vector) for name, vector in batch.items()]
                        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    except sqlite3.Error as error:
        raise KgalignError(f"{path}: {error}; it is only a cache, and can be deleted") from error
    joined = bytearray().join(found[name] for name in names)
    return torch.from_numpy(np.frombuffer(joined, np.float16).reshape(len(names), -1))


def _identity(model: str) -> str:
    """A model in a folder may be retrained in place, so its files' times are part of what it is."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    return f"{folder.resolve()} {max((path.stat().st_mtime_ns for path in folder.rglob('*')), default=0)}"


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Quietly, and with an error of one line."""
    import transformers

    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise KgalignError(f"cannot load the text model {model} ({cause}); use --text-model or --no-text") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _encoded(names: list[str], model: str, device: torch.device) -> Iterator[dict[str, bytes]]:
    from sentence_transformers import SentenceTransformer

    dtype = product_dtype(device)
    with loading(model):
        encoder = SentenceTransformer(model, device=str(device), model_kwargs={"dtype": dtype}).to(dtype)
    encoder.max_seq_length = MAX_TOKENS
    if (device.type, dtype) == ("cpu", torch.float32) and len(names) >= MANY and quantised.is_available():
        quantised.quantise(encoder, partial(encoder.encode, batch_size=8, show_progress_bar=False))
    lengths = map(len, encoder.tokenizer(names, truncation=True, max_length=MAX_TOKENS)["input_ids"])
    # A batch holds names of one length, so no arithmetic is spent on padding.
    by_length = groupby(sorted(zip(lengths, names, strict=True)), key=lambda pair: pair[0])
    tokens = TOKENS if device.type == "cpu" else 16 * TOKENS
    groups = [([name for _, name in group], tokens // length) for length, group in by_length]
    for batch in track([group[n : n + size] for group, size in groups for n in range(0, len(group), size)], "Names"):
        vectors = encoder.encode(batch, batch_size=len(batch), convert_to_tensor=True, show_progress_bar=False)
        units = torch.nn.functional.normalize(vectors.float()).half().cpu().numpy()
        yield {name: unit.tobytes() for name, unit in zip(batch, units, strict=True)}
