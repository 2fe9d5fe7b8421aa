"""AlignKGC's text encoder (appendix C): a BERT's [CLS] vector, projected, and fine-tuned on the known links."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from kgalign.compute.hardware import product_dtype
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log, track
from kgalign.data.settings import Settings
from kgalign.text import models as text_models
from kgalign.text.encoder import MAX_TOKENS

WIDTH = 300
PAIRS = 64  # in a step; the other pairs' names are the negatives
LEAST_STEPS = 50  # one pass over the pairs, or as many as make this
RATE, SHARPNESS = 5e-5, 20
PART = 32  # names of about one length that go through the model together


def tuned_vectors(entities: pd.DataFrame, settings: Settings, device: torch.device) -> Tensor:
    """(named entities, WIDTH) unit vectors in half precision."""
    named = entities[entities["name"] != ""]
    linked = named.merge(named, on="canon").query("graph_x < graph_y and name_x != name_y")
    pairs = linked[["name_x", "name_y"]].drop_duplicates().to_numpy()
    if len(pairs) < 2:
        raise KgalignError("--fine-tune learns from known links between entities whose names differ, and needs two")
    log.info("Fine-tuning %s on %s pairs of names", settings.text_model, f"{len(pairs):,}")
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(settings.seed)
        encoder = _Encoder(settings.text_model).to(device)
        epochs = math.ceil(LEAST_STEPS / math.ceil(len(pairs) / PAIRS))
        batches = [batch for _ in range(epochs) for batch in torch.randperm(len(pairs)).split(PAIRS)]
        optimiser = torch.optim.AdamW([part for part in encoder.parameters() if part.requires_grad], RATE, fused=True)
        for step, batch in enumerate(track(batches, "Fine-tuning"), 1):
            done = step / (len(batches) + 1)
            optimiser.param_groups[0]["lr"] = RATE * min(10 * done, 1 - done)
            _loss(encoder, pairs[batch.numpy()].ravel().tolist()).backward()
            optimiser.step()
            optimiser.zero_grad()
    rows, names = pd.factorize(named["name"])
    log.info("Encoding %s names", f"{len(names):,}")
    with torch.no_grad():
        return encoder.to(product_dtype(device)).vectors(names.tolist(), 8 * PART).half()[rows]


def _loss(encoder: "_Encoder", names: list[str]) -> Tensor:
    """`names` are pairs, one after another. Each name must pick its partner out of the rest."""
    vectors = encoder.vectors(names, PART)
    rows, spelled = torch.arange(len(names)), torch.tensor(pd.factorize(pd.Series(names))[0])
    # With three graphs or more a name is in several pairs, and its repeats are no rivals.
    repeats = (spelled[:, None] == spelled) | (spelled[rows ^ 1, None] == spelled)
    repeats[rows, rows ^ 1] = False
    scores = (SHARPNESS * vectors @ vectors.T).masked_fill(repeats.to(vectors.device), -torch.inf)
    return cross_entropy(scores, (rows ^ 1).to(vectors.device))


def _pretrained(model: str, **options: Any) -> tuple[Any, Any]:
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
    """Dropout stays off, as it is loaded: on a CPU its random numbers take as long as the products."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self.tokenizer, self.bert = text_models.load(model, text_models.TRANSFORMERS, _pretrained)
        # Half of mBERT's weights, of which the links would move only a few rows.
        self.bert.get_input_embeddings().requires_grad_(False)
        self.projection = nn.Linear(self.bert.config.hidden_size, WIDTH)
        nn.init.orthogonal_(self.projection.weight)

    def vectors(self, names: Sequence[str], part: int) -> Tensor:
        tokens = self.tokenizer(names, truncation=True)["input_ids"]
        order, device = torch.tensor(list(map(len, tokens))).argsort(stable=True), self.projection.weight.device
        with torch.autocast(device.type, torch.bfloat16, enabled=product_dtype(device) == torch.bfloat16):
            found = torch.cat(list(self._projected([tokens[row] for row in order.tolist()], part)))
        return normalize(found.float())[order.argsort()]

    def _projected(self, tokens: list[list[int]], part: int) -> Iterator[Tensor]:
        for start in range(0, len(tokens), part):
            padded = self.tokenizer.pad({"input_ids": tokens[start : start + part]}, return_tensors="pt")
            yield self.projection(self.bert(**padded.to(self.projection.weight.device)).last_hidden_state[:, 0])
