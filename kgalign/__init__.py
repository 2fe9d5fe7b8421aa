"""Align multilingual knowledge graphs in Neo4j, and predict the facts that each one lacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgalign.data.argument_types import checking_types
from kgalign.data.errors import KgalignError

if TYPE_CHECKING:
    from kgalign.api.column_rules import rules
    from kgalign.api.datasets import datasets, drop, named_queries, query
    from kgalign.api.diff import diff
    from kgalign.api.evaluation import evaluate, evaluate_links
    from kgalign.api.ingest import download, ingest
    from kgalign.api.loading import load
    from kgalign.api.merge import merge, remove_merged
    from kgalign.api.model import Model
    from kgalign.api.prediction import export_lexicon, predict
    from kgalign.api.resolution import Resolution
    from kgalign.api.resolve import resolve
    from kgalign.api.results import export_links, links, report, writeback
    from kgalign.api.review import explain, missing, review
    from kgalign.api.training import export, train
    from kgalign.api.update import update
    from kgalign.data.rules.stated import Rules
    from kgalign.data.settings import Columns, Settings, Split
    from kgalign.graphdb.server import Server
    from kgalign.web.serving import serve

__all__ = [
    "Columns",
    "KgalignError",
    "Model",
    "Resolution",
    "Rules",
    "Server",
    "Settings",
    "Split",
    "datasets",
    "diff",
    "download",
    "drop",
    "evaluate",
    "evaluate_links",
    "explain",
    "export",
    "export_lexicon",
    "export_links",
    "ingest",
    "links",
    "load",
    "merge",
    "missing",
    "named_queries",
    "predict",
    "query",
    "remove_merged",
    "report",
    "resolve",
    "review",
    "rules",
    "serve",
    "train",
    "update",
    "writeback",
]

_NAMES_BY_MODULE = {
    "kgalign.api.column_rules": ("rules",),
    "kgalign.api.datasets": ("datasets", "drop", "named_queries", "query"),
    "kgalign.api.diff": ("diff",),
    "kgalign.api.evaluation": ("evaluate", "evaluate_links"),
    "kgalign.api.ingest": ("download", "ingest"),
    "kgalign.api.loading": ("load",),
    "kgalign.api.model": ("Model",),
    "kgalign.api.merge": ("merge", "remove_merged"),
    "kgalign.api.prediction": ("export_lexicon", "predict"),
    "kgalign.api.resolution": ("Resolution",),
    "kgalign.api.resolve": ("resolve",),
    "kgalign.api.results": ("export_links", "links", "report", "writeback"),
    "kgalign.api.review": ("explain", "missing", "review"),
    "kgalign.api.training": ("export", "train"),
    "kgalign.api.update": ("update",),
    "kgalign.data.rules.stated": ("Rules",),
    "kgalign.data.settings": ("Columns", "Settings", "Split"),
    "kgalign.graphdb.server": ("Server",),
    "kgalign.web.serving": ("serve",),
}


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that `kgalign --help` does not wait for pandas."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            found = getattr(import_module(module), name)
            if not isinstance(found, type):
                found = checking_types(found)
                found.__module__ = __name__  # This is where pickle must look for it.
            globals()[name] = found
            return found
    raise AttributeError(f"module 'kgalign' has no attribute {name!r}")
