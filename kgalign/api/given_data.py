"""From the graphs and links that a caller gives to a checked dataset. Nothing here needs Neo4j's driver."""

from dataclasses import replace

from kgalign.data.dataset import Dataset
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.data.results import Ingested
from kgalign.data.settings import Split
from kgalign.data.splits import hold_out
from kgalign.io.assemble import assemble
from kgalign.io.parts import Parts


def check_links_min_confidence(links_min_confidence: float | None) -> None:
    if links_min_confidence is not None and not 0 <= links_min_confidence <= 1:
        raise KgalignError("links_min_confidence must lie between 0 and 1")


def dataset_of(parts: Parts, split: Split) -> Dataset:
    """Return the numbered dataset, with the headings that its ids, names and types came from."""
    dataset = hold_out(assemble(parts), split)
    return replace(dataset, headings={key: graph.headings() for key, graph in parts.graphs.items()})


def summary_of(dataset: Dataset, parts: Parts, changed: bool, advice: str) -> Ingested:
    """Return how the sources were read. Warn, with this `advice`, of a graph that mostly lacks names."""
    name_sources = {key: graph.name_sources for key, graph in parts.graphs.items()}
    readings = {key: graph.readings for key, graph in parts.graphs.items()}
    summary = Ingested.of(dataset, changed, name_sources, parts.skipped, readings, dict(parts.links_left_out))
    for graph, count in summary.mostly_nameless.items():
        log.warning("Most of %s has no name: %s entities%s", graph, f"{count:,}", advice)
    return summary
