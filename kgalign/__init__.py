"""Align multilingual knowledge graphs in Neo4j, and predict the facts that each one lacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgalign.core.errors import KgalignError

if TYPE_CHECKING:
    from kgalign.core.settings import Columns, Settings, Split
    from kgalign.pipeline import (
        datasets,
        download,
        drop,
        evaluate,
        export,
        export_lexicon,
        export_oaei,
        ingest,
        predict,
        query,
        train,
        writeback,
    )
    from kgalign.store.server import Server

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
    "export",
    "export_lexicon",
    "export_oaei",
    "ingest",
    "predict",
    "query",
    "train",
    "writeback",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `kgalign --help` does not wait for pandas."""
    if name in __all__:
        return getattr(import_module("kgalign.pipeline"), name)
    raise AttributeError(f"module 'kgalign' has no attribute {name!r}")
