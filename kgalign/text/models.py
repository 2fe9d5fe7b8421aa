"""Finding and loading text models. One that is in a folder or in the hub's cache loads with no network."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import try_to_load_from_cache

from kgalign.data.errors import KgalignError
from kgalign.store import files

T = TypeVar("T")
# Each library reads this file first, and decides by it how to put a model together.
SENTENCE_TRANSFORMERS = "modules.json"
TRANSFORMERS = "config.json"


def identity(model: str) -> str | None:
    """Return a text that changes whenever a sentence encoder does, or None if the model is not on this machine yet."""
    folder = Path(model)
    if not folder.is_dir():
        snapshot = _snapshot(model, SENTENCE_TRANSFORMERS)
        return None if snapshot is None else f"{snapshot.parents[1].name} {snapshot.name}"
    # A model in a folder may be retrained or replaced in place.
    stamps = [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        for path in folder.resolve().rglob("*")
        if path.is_file()
    ]
    return hashlib.sha256(repr(sorted(stamps)).encode()).hexdigest()


def _snapshot(model: str, first_file: str) -> Path | None:
    """Return the cache's folder for a model of the hub, if it can be loaded from there. Its name is the revision.

    Offline, a file that was never asked for looks like one that does not exist, and the library would put together
    another model. So the folder must hold `first_file`, or the hub must be known to have none.
    """
    for repository, cache in _repositories(model, first_file):
        with suppress(ValueError):  # No repository can have such a name.
            first = try_to_load_from_cache(repository, first_file, cache)
            configuration = try_to_load_from_cache(repository, TRANSFORMERS, cache)
            if isinstance(first, str):
                return Path(first).parent
            if isinstance(configuration, str) and (first is not None or _receipt(configuration).exists()):
                return Path(configuration).parent
    return None


def _repositories(model: str, first_file: str) -> list[tuple[str, str | None]]:
    """Return the repositories that the model's library may take a name to mean, each with that library's cache."""
    if first_file == TRANSFORMERS:
        return [(model, None)]
    names = [model] if "/" in model else [f"sentence-transformers/{model}", model]
    return [(name, os.environ.get("SENTENCE_TRANSFORMERS_HOME")) for name in names]


def _receipt(configuration: str) -> Path:
    """Return the empty file which says that sentence-transformers has fetched the revision with this config.json."""
    return files.cache() / "models" / hashlib.sha256(os.fsencode(configuration)).hexdigest()


def note_fetched(model: str) -> None:
    """Record that sentence-transformers has asked the hub for all of a model's files.

    The hub's client records which files a model lacks only if the server says so in a header, and a mirror may not.
    """
    if Path(model).is_dir() or _snapshot(model, SENTENCE_TRANSFORMERS):
        return
    for repository, cache in _repositories(model, SENTENCE_TRANSFORMERS):
        configuration = try_to_load_from_cache(repository, TRANSFORMERS, cache)
        if isinstance(configuration, str):
            files.make_private_folder(_receipt(configuration).parent)
            _receipt(configuration).touch()


def load(model: str, first_file: str, loader: Callable[..., T]) -> T:
    """Call `loader` with the arguments of `from_pretrained`. The hub is asked only for what the cache lacks."""
    with failures_reported(model):
        if Path(model).is_dir():
            return loader(model, local_files_only=True, trust_remote_code=False)
        if Path(model).is_absolute() or model.startswith((".", "~")):
            raise FileNotFoundError("there is no such folder")
        snapshot = _snapshot(model, first_file)
        if snapshot is None:
            return loader(model, trust_remote_code=False)
        try:
            # Given a model's name, the hub's client goes online even with local_files_only.
            return loader(str(snapshot), local_files_only=True, trust_remote_code=False)
        except Exception as error:
            if isinstance(error, KgalignError) or _needs_own_code(error):
                raise
        # The download may have been interrupted. It goes on with the same revision.
        return loader(model, revision=snapshot.name, trust_remote_code=False)


def _needs_own_code(error: Exception) -> bool:
    return "trust_remote_code" in str(error)


@contextmanager
def failures_reported(model: str) -> Iterator[None]:
    """Keep the libraries quiet, and turn whatever a model raises into an error of one line."""
    import transformers

    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except Exception as error:  # A model is a program of someone else's making, and can raise anything.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if _needs_own_code(error):
            cause = "it needs code of its own, which kgalign does not run"
        raise KgalignError(f"cannot load the text model {model} ({cause}); use --text-model or --no-text") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def require_sentence_encoder(model: str) -> None:
    """Refuse the kinds of model from which sentence-transformers would make an encoder that was never trained."""
    folder = Path(model) if Path(model).is_dir() else _snapshot(model, SENTENCE_TRANSFORMERS)
    if folder is None:
        return
    kind = _configuration(folder / "config_sentence_transformers.json").get("model_type", "SentenceTransformer")
    if kind != "SentenceTransformer":
        raise KgalignError(f"it is a {kind}, and not a sentence encoder")
    architectures = _configuration(folder / TRANSFORMERS).get("architectures") or []
    classifies = any(name.endswith("ForSequenceClassification") for name in architectures)
    if classifies and not (folder / SENTENCE_TRANSFORMERS).exists():
        raise KgalignError("it is a cross-encoder or a classifier, and not a sentence encoder")


def require_vocabulary(tokenizer: Any) -> None:
    """Refuse a tokenizer that knows no word, which transformers makes where the tokenizer's files are missing."""
    special = getattr(tokenizer, "all_special_tokens", None)
    if special is not None and len(tokenizer) <= len(special):
        raise ValueError("its tokenizer has no vocabulary")


def _configuration(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    return content
