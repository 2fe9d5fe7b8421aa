"""From a method's name to its training."""

import numpy as np

from kgalign.core.dataset import TrainingGraph
from kgalign.core.run import Run
from kgalign.core.settings import Settings
from kgalign.core.texts import Texts
from kgalign.learn import alignkgc
from kgalign.learn.checkpoint import Checkpoint
from kgalign.learn.jeans import training as jeans
from kgalign.learn.joint import training as joint


def train(graph: TrainingGraph, texts: Texts | None, settings: Settings, checkpoint: Checkpoint | None = None) -> Run:
    if settings.method == "jeans":
        run = jeans.train(graph, texts, settings, checkpoint)
    else:
        run = (joint.train if settings.method == "joint" else alignkgc.train)(graph, settings, checkpoint)
    if len(graph.rejected):
        run.tensors["rejected"] = np.sort(run.entities["key"].to_numpy().argsort()[graph.rejected])
    return run
