"""AlignKGC's text encoder (appendix C): a BERT's [CLS] vector, projected, and fine-tuned on the known links."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from kgalign.compute.hardware import product_dtype
from kgalign.compute.tensors import to_array
from kgalign.data.errors import KgalignError
from kgalign.data.parameters.alignkgc import FineTuningParameters
from kgalign.data.progress import log, track
from kgalign.data.settings import Settings
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.state import State
from kgalign.text import models as text_models
from kgalign.text.encoder import MAX_TOKENS

WIDTH = FineTuningParameters().dimensions
TRAINING_BLOCK_NAMES = 32  # This many names of about one length go through the model together.
ENCODING_BLOCK_NAMES = 256


class TunedVectors(State):
    vectors: np.ndarray


def tuned_vectors(entities: pd.DataFrame, settings: Settings, device: torch.device, checkpoint: Checkpoint) -> Tensor:
    """Fine-tune the text model, and return a unit vector in half precision for each entity that has a name."""
    if saved := checkpoint.load("fine-tuning", TunedVectors):
        return torch.tensor(saved.vectors, device=device)
    named = entities[entities["name"] != ""]
    linked = named.merge(named, on="canon").query("graph_x < graph_y and name_x != name_y")
    pairs = linked[["name_x", "name_y"]].drop_duplicates().to_numpy()
    if len(pairs) < 2:
        raise KgalignError("--fine-tune learns from known links between entities whose names differ, and needs two")

    log.info("Fine-tuning %s on %s pairs of names", settings.text_model, f"{len(pairs):,}")
    parameters = settings.alignkgc.fine_tuning
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(settings.seed)
        encoder = _Encoder(settings.text_model, parameters.dimensions).to(device)
        _fit(encoder, pairs, parameters, checkpoint)

    rows, names = pd.factorize(named["name"])
    log.info("Encoding %s names", f"{len(names):,}")
    with torch.no_grad():
        vectors = encoder.to(product_dtype(device)).vectors(names.tolist(), ENCODING_BLOCK_NAMES).half()[rows]
    checkpoint.save("fine-tuning", lambda: TunedVectors(vectors=to_array(vectors)), finished=True)
    return vectors


def _fit(encoder: "_Encoder", pairs: np.ndarray, parameters: FineTuningParameters, checkpoint: Checkpoint) -> None:
    """Train the encoder on `pairs` (n, 2) of names that mean the same."""
    steps_per_epoch = math.ceil(len(pairs) / parameters.batch_pairs)
    epochs = math.ceil(parameters.min_steps / steps_per_epoch)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(pairs)).split(parameters.batch_pairs)]
    optimiser = torch.optim.AdamW([part for part in encoder.parameters() if part.requires_grad], fused=True)
    for step, batch in enumerate(track(batches, "Fine-tuning"), 1):
        checkpoint.check()
        progress = step / (len(batches) + 1)
        schedule = min(parameters.warmup_slope * progress, 1 - progress)
        optimiser.param_groups[0]["lr"] = parameters.learning_rate * schedule
        names = pairs[batch.numpy()].ravel().tolist()
        _contrastive_loss(
            encoder.vectors(names, TRAINING_BLOCK_NAMES), names, parameters.inverse_temperature
        ).backward()
        optimiser.step()
        optimiser.zero_grad()


def _contrastive_loss(vectors: Tensor, names: list[str], inverse_temperature: float) -> Tensor:
    """Return the cross-entropy of each name picking its partner out of the rest. Partners are rows 2n and 2n + 1."""
    rows = torch.arange(len(names))
    partners = rows ^ 1
    # With three graphs or more a name is in several pairs, and its repeats are no negatives.
    spellings = torch.tensor(pd.factorize(pd.Series(names))[0])
    is_repeat = (spellings[:, None] == spellings) | (spellings[partners, None] == spellings)
    is_repeat[rows, partners] = False
    scores = (inverse_temperature * vectors @ vectors.T).masked_fill(is_repeat.to(vectors.device), -torch.inf)
    return cross_entropy(scores, partners.to(vectors.device))


def _load_pretrained(model: str, **options: Any) -> tuple[Any, Any]:
    """Return a model's tokenizer and its transformer, once they have been seen to encode a padded batch."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model, **options)
    text_models.require_vocabulary(tokenizer)
    bert = AutoModel.from_pretrained(model, dtype=torch.float32, **options)
    positions = getattr(bert.config, "max_position_embeddings", MAX_TOKENS)
    tokenizer.model_max_length = min(tokenizer.model_max_length, positions, MAX_TOKENS)
    with torch.no_grad():
        bert(**tokenizer(["Paris", "New York"], padding=True, return_tensors="pt"))
    return tokenizer, bert


class _Encoder(nn.Module):
    """This is a BERT with a projection. Dropout stays off, since on a CPU it takes as long as the products."""

    def __init__(self, model: str, dimensions: int = WIDTH) -> None:
        super().__init__()
        self.tokenizer, self.bert = text_models.load(model, text_models.TRANSFORMERS, _load_pretrained)
        # The token embeddings are half of mBERT's weights, and the links would move only a few of them.
        self.bert.get_input_embeddings().requires_grad_(False)
        self.projection = nn.Linear(self.bert.config.hidden_size, dimensions)
        nn.init.orthogonal_(self.projection.weight)

    def vectors(self, names: Sequence[str], block_names: int) -> Tensor:
        """Return a unit vector for each name, shape (names, dimensions)."""
        device = self.projection.weight.device
        tokens = self.tokenizer(names, truncation=True)["input_ids"]
        by_length = torch.tensor([len(own) for own in tokens]).argsort(stable=True)
        with torch.autocast(device.type, torch.bfloat16, enabled=product_dtype(device) == torch.bfloat16):
            blocks = list(self._projected([tokens[row] for row in by_length.tolist()], block_names))
        return normalize(torch.cat(blocks).float())[by_length.argsort()]

    def _projected(self, tokens: list[list[int]], block_names: int) -> Iterator[Tensor]:
        for start in range(0, len(tokens), block_names):
            padded = self.tokenizer.pad({"input_ids": tokens[start : start + block_names]}, return_tensors="pt")
            yield self.projection(self.bert(**padded.to(self.projection.weight.device)).last_hidden_state[:, 0])
