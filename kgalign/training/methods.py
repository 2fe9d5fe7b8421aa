"""From a method's name to its training."""

import numpy as np

from kgalign.data.corpus import Corpus
from kgalign.data.dataset import TrainingGraph, rows_by_id
from kgalign.data.settings import Settings
from kgalign.papers.alignkgc import training as alignkgc
from kgalign.papers.jeans import training as jeans
from kgalign.store.checkpoint import Checkpoint
from kgalign.store.run import Run
from kgalign.training import joint


def train(graph: TrainingGraph, texts: Corpus | None, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    if settings.method == "jeans":
        run = jeans.train(graph, texts, settings, checkpoint)
    else:
        run = (joint.train if settings.method == "joint" else alignkgc.train)(graph, settings, checkpoint)
    if len(graph.rejected):
        run.tensors["rejected"] = np.sort(rows_by_id(run.entities, graph.entities)[graph.rejected])
    return run
