"""The order of the joint method's steps. docs/methods.md explains them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch

from kgalign.core.agreement import confidences, settle
from kgalign.core.arrays import Sparse, empty, symmetric
from kgalign.core.dataset import Rows, TrainingGraph
from kgalign.core.order import in_content_order
from kgalign.core.progress import log
from kgalign.core.results import Figures
from kgalign.core.run import Manifest, Run
from kgalign.core.settings import NGRAMS, Settings
from kgalign.learn import beliefs
from kgalign.learn.checkpoint import Checkpoint, Steps, carried_out
from kgalign.learn.embeddings import Embeddings
from kgalign.learn.graph import tensors
from kgalign.learn.hardware import choose_device, repeatable
from kgalign.learn.joint import start
from kgalign.learn.joint.entities import EntityRounds, Meaning
from kgalign.learn.joint.judge import Judge
from kgalign.learn.joint.matcher import Matcher
from kgalign.learn.joint.merged import merged
from kgalign.learn.joint.network import Network, Overlay
from kgalign.learn.joint.reasons import LEAST
from kgalign.learn.joint.relations import match_relations
from kgalign.learn.joint.slices import FactSlice
from kgalign.learn.joint.stored import Findings
from kgalign.learn.loop import FINAL_EPOCHS, SLICE_MOST, Epochs
from kgalign.learn.names import name_vectors
from kgalign.learn.search import reduced
from kgalign.learn.soft import soft_beliefs

MOST_ROUNDS, MOST_LATER_ROUNDS = 20, 4
MIN_GROWTH, MIN_CHANGE = 0.015, 0.05  # of the expected number of links, in a round
FIRST_EPOCHS = 4  # before completion's vectors become evidence for links
FIRM, LIKELY = 0.9, 0.4  # the chance at which entities are merged for those epochs, and anything for the later ones
NAME_WIDTH, VECTOR_WIDTH = 256, 128  # to which names' and completion's vectors are reduced, for searching and comparing


def train(graph: TrainingGraph, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    device, given = choose_device(settings.device), graph
    graph = in_content_order(graph if settings.text else graph.nameless())
    start.require_a_start(graph, settings.text)
    text = bool((start.all_names(graph) != "").any())
    log.info("Training joint %s names on %s", "with" if text else "without", device)
    with repeatable(device):
        training = carried_out(partial(Training, graph, settings, text, device), device, checkpoint)
        stored, figures, evidence = training.results()
    manifest = Manifest(source=graph.source, settings=settings.model_copy(update={"text": text}), figures=figures)
    stored["spaces"] = start.spaces(graph)
    return Run(manifest, *graph.named_as(given), graph.facts, stored, evidence=evidence)


class Training:
    embeddings: Embeddings  # from the first merge on

    def __init__(self, graph: TrainingGraph, settings: Settings, text: bool, device: torch.device) -> None:
        self.graph, self.settings, self.rng = graph, settings, np.random.default_rng(settings.seed)
        self.known = known = tensors(graph, device)
        facts, graphs, _, relation_graphs, self.relation_classes = (part.cpu().numpy() for part in vars(known).values())
        self.slice = FactSlice.of(facts, self.rng)
        meaning: Meaning | None = None
        if text and settings.text_model != NGRAMS:
            names = start.all_names(graph)
            vectors = name_vectors(names, known.entity_graph[names.index.tolist()], settings.text_model).float().cpu()
            meaning = Meaning(vectors, reduced(vectors, NAME_WIDTH))
        self.name_vectors = meaning.brief[: len(graphs)] if meaning else None
        log.info("Looking for candidates")
        network = Network(self.slice.rest, graphs, relation_graphs)
        self.rounds = EntityRounds(start.unreviewed(graph), network, meaning, settings.without, device, self.rng)
        self.epochs = Epochs(torch.tensor(self.slice.taught[:SLICE_MOST]).to(known.facts), known.facts)
        self.judge: Judge | None = None  # of facts
        self.merges, self.checked = 0, Figures()
        self.steps = Steps(self._plan())

    def _plan(self) -> list[Callable[[], None]]:
        rounds, later = self.rounds, partial(self._settle, MOST_LATER_ROUNDS)
        hopeful, merge = partial(rounds.advance, hopeful=True), partial(self._merge, LIKELY)
        # Align with both slices hidden, while the entities' judge learns.
        plan: list[Callable[[], None]] = [hopeful, hopeful, rounds.look_again, partial(self._grow, MOST_ROUNDS)]
        if "feedback" not in self.settings.without:
            first = min(FIRST_EPOCHS, self.settings.max_epochs - 1)
            plan += [partial(self._merge, FIRM), *[self._epoch] * first, self._feed_back]
        plan += [rounds.advance, self._put_links_back, later, merge, self._towards_level, self._teach_reranker]
        plan += [self._put_facts_back, later, partial(rounds.advance, explained=True), merge]
        return plan + [self._epoch] * FINAL_EPOCHS

    def _grow(self, most: int) -> None:
        """Rounds until the links stop growing."""
        before = self.rounds.matcher.chances.sum()
        self.rounds.advance(hopeful=True)
        if most > 1 and self.rounds.matcher.chances.sum() > (1 + MIN_GROWTH) * before:
            self.steps.appendleft(partial(self._grow, most - 1))

    def _settle(self, most: int) -> None:
        """Rounds until the links stop changing. Their number levels off while wrong ones still give way."""
        before = self.rounds.matcher.links()
        self.rounds.advance(hopeful=True)
        if most > 1 and abs(self.rounds.matcher.links() - before).sum() > MIN_CHANGE * before.sum():
            self.steps.appendleft(partial(self._settle, most - 1))

    def _epoch(self) -> None:
        self.epochs.run(self.embeddings, self.embeddings.graph.facts)

    def _towards_level(self) -> None:
        if len(self.embeddings.graph.facts) and not self.epochs.are_enough(self.settings):
            self.epochs.run(self.embeddings, self.embeddings.graph.facts, validated=True)
            self.steps.appendleft(self._towards_level)

    def _feed_back(self) -> None:
        self.rounds.embeddings = self.embeddings.entity_units(VECTOR_WIDTH)

    def _put_links_back(self) -> None:
        log.info("Putting back the links that were set aside")
        self.rounds.matcher.reveal(self.graph.entities["canon"].to_numpy(), self.graph.rejected)

    def _put_facts_back(self) -> None:
        log.info("Putting back the facts that were set aside")
        network = self.rounds.network
        self.rounds.use(Network(self.graph.facts, network.graphs, network.role_graphs[::2]))

    def _merge(self, least: float) -> None:
        likely = _classes(self.rounds.matcher, LIKELY)
        entities = likely if least == LIKELY else _classes(self.rounds.matcher, least)
        relations = _classes(self._match_relations(likely, None), LIKELY)
        facts, earlier = self.rounds.network.facts, self.embeddings if self.merges else None
        self.embeddings = merged(self.known, facts, entities, relations, self.settings, earlier)
        self.merges += 1

    def _match_relations(self, classes: Rows, soft: Sparse | None) -> Matcher:
        vectors = {} if self.name_vectors is None else {"names": self.name_vectors}
        if self.merges:
            vectors["embeddings"] = self.embeddings.entity_units()
        overlay = Overlay(self.rounds.network, self.rounds.matcher.links())
        names = self.graph.relations["name"].tolist()
        return match_relations(overlay, classes, vectors, soft, self.relation_classes, names, self.rng)

    def _soft_overlaps(self) -> Sparse | None:
        if "soft-overlap" in self.settings.without or not len(self.known.facts):
            return None
        device = self.known.facts.device
        hard, units = (
            beliefs.stored(self.graph.overlaps, "equivalence", device),
            self.embeddings.entity_units(VECTOR_WIDTH),
        )
        pairs, strengths = (part.cpu().numpy() for part in soft_beliefs(units.to(device), self.known, hard))
        return symmetric(pairs[:, 0], pairs[:, 1], strengths, len(self.relation_classes))

    def _findings(self) -> Findings:
        """All but the relation links."""
        embeddings = self.embeddings
        return Findings(
            _agreed(self.rounds.matcher),
            empty((len(self.relation_classes), len(self.relation_classes))),
            embeddings.graph.entity_class.cpu().numpy(),
            embeddings.graph.relation_class.cpu().numpy(),
            embeddings.entity_vectors().cpu(),
            embeddings.relation_vectors().cpu(),
            self.name_vectors,
        )

    def _teach_reranker(self) -> None:
        if "reranker" not in self.settings.without and len(self.slice.taught):
            log.info("Learning to rank facts")
            reranker = self._findings().reranker(self.rounds.network, self.rounds.spelling(), None)
            self.checked, self.judge = reranker.learn(self.slice.taught, self.slice.checked, self.rng), reranker.judge

    def results(self) -> tuple[dict[str, np.ndarray], Figures, dict[str, pd.DataFrame]]:
        """The run's tensors, figures and evidence."""
        log.info("Comparing the relations")
        relations = self._match_relations(self.embeddings.graph.entity_class.cpu().numpy(), self._soft_overlaps())
        matcher, judge = self.rounds.matcher, self.judge
        checks = {"object": self.checked, "entity": matcher.figures, "relation": relations.figures}
        figures = self.epochs.figures() | {
            "links_by_round": self.rounds.sizes,
            "reliability": {task: found.pop("bins") for task, found in checks.items() if found},
            "slice": {task: found for task, found in checks.items() if found},
            "reranker_features": judge.names if judge else [],
        }
        findings = replace(self._findings(), relation_links=_agreed(relations))
        evidence = {"entity": matcher.reasons, "relation": relations.reasons}
        evidence["rules"] = findings.rules(self.rounds.network).table()
        if values := self.rounds.values:
            likely = matcher.chances >= LEAST
            evidence["values"] = values.compared(matcher.pairs.x[likely], matcher.pairs.y[likely])
        return findings.to_tensors() | (judge.to_tensors() if judge else {}), figures, evidence


def _classes(matcher: Matcher, least: float) -> Rows:
    return settle(matcher.links(), matcher.graphs, matcher.classes, least, matcher.apart)


def _agreed(matcher: Matcher) -> Sparse:
    return confidences(matcher.links(0), matcher.graphs, matcher.classes, matcher.apart)
