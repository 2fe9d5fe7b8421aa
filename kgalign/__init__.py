"""Align multilingual knowledge graphs in Neo4j, and predict the facts that each one lacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgalign.data.errors import KgalignError

if TYPE_CHECKING:
    from kgalign.api.ingest import download, ingest
    from kgalign.api.outputs import evaluate_links, export_links, export_oaei, merge, report
    from kgalign.api.pipeline import (
        datasets,
        drop,
        evaluate,
        export,
        export_lexicon,
        named_queries,
        predict,
        query,
        train,
        writeback,
    )
    from kgalign.api.review import explain, review
    from kgalign.data.settings import Columns, Settings, Split
    from kgalign.graphdb.server import Server

__all__ = [
    "Columns",
    "KgalignError",
    "Server",
    "Settings",
    "Split",
    "datasets",
    "download",
    "drop",
    "evaluate",
    "evaluate_links",
    "explain",
    "export",
    "export_lexicon",
    "export_links",
    "export_oaei",
    "ingest",
    "merge",
    "named_queries",
    "predict",
    "query",
    "report",
    "review",
    "train",
    "writeback",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `kgalign --help` does not wait for pandas."""
    if name in __all__:
        modules = (import_module(f"kgalign.api.{module}") for module in ("pipeline", "ingest", "review", "outputs"))
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'kgalign' has no attribute {name!r}")
