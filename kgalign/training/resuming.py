"""The folder in which one training keeps its checkpoints. The same training, started again, finds it."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from kgalign.compute.hardware import choose_device
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph
from kgalign.data.progress import log
from kgalign.data.settings import NGRAMS, Settings
from kgalign.store import files
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.claim import Claim
from kgalign.text import models


@contextmanager
def checkpoint_in(
    parent: Path, graph: TrainingGraph, corpus: Corpus | None, settings: Settings, claim: Claim
) -> Iterator[Checkpoint]:
    """Yield this training's checkpoint, which no other process has meanwhile. It goes once the block has succeeded."""
    folder = parent / _training_digest(graph, corpus, settings)
    lock = _lock(folder)
    if lock is None:
        yield Checkpoint(None, claim.check_not_dropped)
        return
    with lock:
        claim.check_not_dropped()
        if settings.text and settings.text_model != NGRAMS:
            _discard_if_model_changed(folder, settings.text_model)
        yield Checkpoint(folder, claim.check_not_dropped)
        shutil.rmtree(folder, ignore_errors=True)


def _training_digest(graph: TrainingGraph, corpus: Corpus | None, settings: Settings) -> str:
    """Return a name that changes with the release, data, decisions, rules, corpus, settings and device."""
    # The random numbers of a CPU and of a GPU have states of different kinds.
    device = choose_device(settings.device).type
    parts = [version("kgalign"), graph.source.fingerprint, settings.model_dump_json(), device]
    parts += [rule.model_dump_json() for rule in graph.rules]
    digest = hashlib.sha256(" ".join(parts).encode())
    arrays = [graph.entities["canon"].to_numpy(), graph.rejected]
    arrays += [graph.relations["canon"].to_numpy(), graph.rejected_relations, graph.accepted_facts]
    if corpus:
        digest.update(corpus.words.to_json().encode())
        arrays += [corpus.uses, corpus.lexicon, *corpus.vectors.values()]
        for counts in (corpus.following, corpus.co_mentions):
            arrays += [counts.indptr, counts.indices, counts.data]
    for array in arrays:
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:16]


def _lock(folder: Path) -> AbstractContextManager[object] | None:
    """Make the folder and wait for its lock. Return None if the disk allows neither."""
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        files.make_private_folder(folder.parent)
        try:
            held = lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another command that runs the same training")
            held = lock.acquire()
        files.make_private_folder(folder)
    except OSError as error:
        log.warning("Training with no checkpoints: %s", error)
        return None
    return held


def _discard_if_model_changed(folder: Path, model: str) -> None:
    """Delete checkpoints that hold the vectors of another model of this name, and note which model is used now.

    The model's identity is no part of the folder's name, because it has none until a training has fetched it.
    """
    identity = models.identity(model)
    if identity is None:
        return
    note = folder / "text-model"
    if note.exists() and note.read_bytes() != identity.encode():
        log.info("Starting again, since the text model %s has changed", model)
        for path in folder.glob("*.safetensors"):
            path.unlink()
    # A disk that has no room for the note has none for a checkpoint.
    with suppress(OSError):
        note.write_bytes(identity.encode())
