"""The method `joint`: match the entities, merge them, and learn to complete the merged graph."""

from kgalign.data.dataset import TrainingGraph
from kgalign.data.settings import Settings
from kgalign.store.run import Run


def train(graph: TrainingGraph, settings: Settings) -> Run:
    """Call `kgalign.training.methods.train` with no corpus."""
    from kgalign.training import methods

    return methods.train(graph, None, settings)
