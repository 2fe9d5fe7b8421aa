"""From a method's name to its training."""

from kgalign.core.dataset import TrainingGraph
from kgalign.core.run import Run
from kgalign.core.settings import Settings
from kgalign.core.texts import Texts
from kgalign.learn import alignkgc
from kgalign.learn.jeans import training as jeans
from kgalign.learn.joint import training as joint


def train(graph: TrainingGraph, texts: Texts | None, settings: Settings) -> Run:
    if settings.method == "jeans":
        return jeans.train(graph, texts, settings)
    return (joint.train if settings.method == "joint" else alignkgc.train)(graph, settings)
