"""A training by any method: put the data in order, build the DGL graph, and hand it to the method."""

from dataclasses import replace

import numpy as np

from kgalign.compute.graph import KnowledgeGraph
from kgalign.compute.hardware import choose_device, repeatable
from kgalign.data.arrays import rows_in
from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph, rows_by_id
from kgalign.data.order import in_content_order
from kgalign.data.settings import Settings
from kgalign.papers.alignkgc import training as alignkgc
from kgalign.papers.alignkgc.variants import VARIANTS
from kgalign.papers.jeans import training as jeans
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Run
from kgalign.training.joint import training as joint
from kgalign.training.updating.continuing import starting_from, without_chance_changes


def train(
    given: TrainingGraph,
    corpus: Corpus | None,
    settings: Settings,
    checkpoint: Checkpoint | None = None,
    earlier: Run | None = None,
) -> Run:
    """Train the method that the settings name. The run has its own order of rows.

    The method `joint` continues from any `earlier` run, which updates have brought to the same data.
    """
    if earlier and settings.method == "joint":
        return without_chance_changes(train(starting_from(given, earlier), corpus, settings, checkpoint), earlier)
    checkpoint = checkpoint or Checkpoint()
    device = choose_device(settings.device)
    # Names and values that a method may not use must not decide the order either.
    visible = given.without_ignored() if settings.method == "joint" else given
    tables = in_content_order(visible if _uses_names(settings, corpus) else visible.nameless())
    graph = KnowledgeGraph.of(tables, device)
    corpus = corpus.in_order(rows_by_id(given.entities, tables.entities)) if corpus else None

    with repeatable(device):
        if settings.method == "joint":
            run = joint.train(graph, tables, corpus, settings, checkpoint)
        elif settings.method == "jeans":
            run = jeans.train(graph, tables, corpus, settings, checkpoint)
        else:
            run = alignkgc.train(graph, tables, settings, checkpoint)

    if len(given.rejected):
        run.tensors["rejected"] = np.sort(rows_by_id(tables.entities, given.entities)[given.rejected])
    if len(tables.rejected_relations):
        run.tensors["rejected_relations"] = tables.rejected_relations
    if len(tables.accepted_facts):
        run = replace(run, facts=run.facts[~rows_in(run.facts, tables.accepted_facts)])
    entities, relations = tables.named_as(given)
    figures = run.manifest.figures | ({"mentions": corpus.mentions} if corpus else {})
    manifest = run.manifest.model_copy(update={"heeded": given.heeded, "figures": figures})
    return replace(run, manifest=manifest, entities=entities, relations=relations)


def _uses_names(settings: Settings, corpus: Corpus | None) -> bool:
    if settings.method == "jeans":
        return corpus is not None
    return settings.text and (settings.method == "joint" or VARIANTS[settings.method].uses_names)
