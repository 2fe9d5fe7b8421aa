"""The order of the joint method's steps. docs/methods.md explains them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgalign.core.agreement import confidences, settle
from kgalign.core.arrays import Sparse, empty, symmetric
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.order import in_content_order
from kgalign.core.progress import log
from kgalign.core.results import Figures
from kgalign.core.run import Manifest, Run
from kgalign.core.settings import Settings
from kgalign.learn import beliefs
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.graph import tensors
from kgalign.learn.hardware import choose_device, repeatable
from kgalign.learn.joint import start
from kgalign.learn.joint.entities import EntityRounds
from kgalign.learn.joint.judge import Judge
from kgalign.learn.joint.matcher import Matcher
from kgalign.learn.joint.merged import merged
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.reasons import LEAST
from kgalign.learn.joint.relations import match_relations
from kgalign.learn.joint.slices import FactSlice
from kgalign.learn.joint.stored import Findings
from kgalign.learn.joint.views import reduced
from kgalign.learn.loop import FINAL_EPOCHS, SLICE_MOST, Epochs
from kgalign.learn.names import name_vectors
from kgalign.learn.soft import soft_beliefs

MOST_ROUNDS, MOST_LATER_ROUNDS = 20, 4
FIRST_EPOCHS = 4  # before completion's vectors become evidence for links
FIRM, LIKELY = 0.9, 0.4  # the chance at which entities are merged for those epochs, and anything for the later ones
NAME_WIDTH = 256


def train(graph: TrainingGraph, settings: Settings) -> Run:
    device, given = choose_device(settings.device), graph
    graph = in_content_order(graph if settings.text else graph.nameless())
    start.require_a_start(graph, settings.text)
    text = bool((start.all_names(graph) != "").any())
    log.info("Training joint %s names on %s", "with" if text else "without", device)
    with repeatable(device):
        stored, figures, evidence = Training(graph, settings, text, device).run()
    manifest = Manifest(source=graph.source, settings=settings.model_copy(update={"text": text}), figures=figures)
    stored["spaces"] = start.spaces(graph)
    return Run(manifest, *graph.named_as(given), graph.facts, stored, evidence=evidence)


class Training:
    def __init__(self, graph: TrainingGraph, settings: Settings, text: bool, device: torch.device) -> None:
        self.graph, self.settings, self.rng = graph, settings, np.random.default_rng(settings.seed)
        self.known = known = tensors(graph, device)
        facts, graphs, entity_classes, relation_graphs, self.relation_classes = (
            part.cpu().numpy() for part in vars(known).values()
        )
        self.whole, self.slice = Network(facts, graphs, relation_graphs), FactSlice.of(facts, self.rng)
        meaning: Tensor | None = None
        if text:
            names = start.all_names(graph)
            meaning = name_vectors(names, known.entity_graph[names.index.tolist()], settings.text_model).float().cpu()
        self.name_vectors = None if meaning is None else reduced(meaning[: len(graphs)], NAME_WIDTH)
        log.info("Looking for candidates")
        network = Network(self.slice.rest, graphs, relation_graphs)
        self.rounds = EntityRounds(graph, network, entity_classes, meaning, settings.without, device, self.rng)
        self.embeddings: Embeddings | None = None
        self.epochs = Epochs()

    def run(self) -> tuple[dict[str, np.ndarray], Figures, dict[str, pd.DataFrame]]:
        self._rehearse()
        log.info("Putting back the links that were set aside")
        self.rounds.matcher.reveal()
        self.rounds.grow(MOST_LATER_ROUNDS)
        embeddings = self._merge(LIKELY)
        validation = torch.tensor(self.slice.taught[:SLICE_MOST]).to(self.known.facts)
        self.epochs.until_level(embeddings, embeddings.graph.facts, validation, self.known.facts)
        judge, checked = self._teach_reranker(embeddings)

        log.info("Putting back the facts that were set aside")
        self.rounds.use(self.whole)
        self.rounds.grow(MOST_LATER_ROUNDS)
        self.rounds.advance(explained=True)
        embeddings = self._merge(LIKELY)
        for _ in range(FINAL_EPOCHS):
            self.epochs.run(embeddings, embeddings.graph.facts)
        log.info("Comparing the relations")
        relations = self._match_relations(embeddings.graph.entity_class.cpu().numpy(), self._soft_overlaps(embeddings))

        checks = {"object": checked, "entity": self.rounds.matcher.figures, "relation": relations.figures}
        figures = self.epochs.figures() | {
            "links_by_round": self.rounds.sizes,
            "reliability": {task: found.pop("bins") for task, found in checks.items() if found},
            "slice": {task: found for task, found in checks.items() if found},
            "reranker_features": judge.names if judge else [],
        }
        findings = replace(self._findings(embeddings), relation_links=_agreed(relations))
        evidence = {"entity": self.rounds.matcher.reasons, "relation": relations.reasons}
        evidence["rules"] = findings.rules(self.whole).table()
        if values := self.rounds.values:
            matcher = self.rounds.matcher
            likely = matcher.chances >= LEAST
            evidence["values"] = values.compared(matcher.pairs.x[likely], matcher.pairs.y[likely])
        return findings.to_tensors() | (judge.to_tensors() if judge else {}), figures, evidence

    def _rehearse(self) -> None:
        """Align with both slices hidden, while the entities' judge learns."""
        rounds = self.rounds
        rounds.advance(hopeful=True)
        rounds.advance(hopeful=True)
        rounds.look_again()
        rounds.grow(MOST_ROUNDS)
        if "feedback" not in self.settings.without:
            embeddings = self._merge(FIRM)
            for _ in range(min(FIRST_EPOCHS, self.settings.max_epochs - 1)):
                self.epochs.run(embeddings, embeddings.graph.facts)
            rounds.embeddings = normalize(embeddings.entity_vectors().cpu())
        rounds.advance()

    def _merge(self, least: float) -> Embeddings:
        likely = _classes(self.rounds.matcher, LIKELY)
        entities = likely if least == LIKELY else _classes(self.rounds.matcher, least)
        relations = _classes(self._match_relations(likely, None), LIKELY)
        facts = self.rounds.network.facts
        self.embeddings = merged(self.known, facts, entities, relations, self.settings, self.embeddings)
        return self.embeddings

    def _match_relations(self, classes: Rows, soft: Sparse | None) -> Matcher:
        vectors = {} if self.name_vectors is None else {"names": self.name_vectors}
        if self.embeddings:
            vectors["embeddings"] = normalize(self.embeddings.entity_vectors().cpu())
        overlay = Overlay(self.rounds.network, self.rounds.matcher.links())
        names = self.graph.relations["name"].tolist()
        return match_relations(overlay, classes, vectors, soft, self.relation_classes, names, self.rng)

    def _soft_overlaps(self, embeddings: Embeddings) -> Sparse | None:
        if "soft-overlap" in self.settings.without or not len(self.known.facts):
            return None
        hard = beliefs.stored(self.graph.overlaps, "equivalence", self.known.facts.device)
        pairs, strengths = (part.cpu().numpy() for part in soft_beliefs(embeddings.entity_vectors(), self.known, hard))
        return symmetric(pairs[:, 0], pairs[:, 1], strengths, len(self.relation_classes))

    def _findings(self, embeddings: Embeddings) -> Findings:
        """All but the relation links."""
        return Findings(
            _agreed(self.rounds.matcher),
            empty((len(self.relation_classes), len(self.relation_classes))),
            embeddings.graph.entity_class.cpu().numpy(),
            embeddings.graph.relation_class.cpu().numpy(),
            embeddings.entity_vectors().cpu(),
            embeddings.relation_vectors().cpu(),
            self.name_vectors,
        )

    def _teach_reranker(self, embeddings: Embeddings) -> tuple[Judge | None, Figures]:
        if "reranker" in self.settings.without or not len(self.slice.taught):
            return None, {}
        log.info("Learning to rank facts")
        reranker = self._findings(embeddings).reranker(self.rounds.network, self.graph.entities["name"].tolist(), None)
        figures = reranker.learn(self.slice.taught, self.slice.checked, self.rng)
        return reranker.judge, figures


def _classes(matcher: Matcher, least: float) -> Rows:
    return settle(matcher.links(), matcher.graphs, matcher.classes, least, matcher.apart)


def _agreed(matcher: Matcher) -> Sparse:
    return confidences(matcher.links(0), matcher.graphs, matcher.classes, matcher.apart)
