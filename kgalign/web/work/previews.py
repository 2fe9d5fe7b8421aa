"""What kgalign understands of each graph of a draft."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from kgalign.api.ingest import ingest
from kgalign.api.live.later import Later
from kgalign.data.errors import KgalignError
from kgalign.data.progress import collected_warnings
from kgalign.data.results import Ingested
from kgalign.data.settings import Columns
from kgalign.graphdb.server import NoAnswer, Server
from kgalign.web.work.drafts import Draft, GraphChoices


class Preview(NamedTuple):
    """The summary of a dry run, or else why that failed."""

    summary: Ingested | None
    error: str
    warnings: list[str]

    def columns(self, choices: GraphChoices) -> list[str]:
        """Return the columns of the graph's tables of records, and any that the user has said something about."""
        graphs = self.summary.headings.values() if self.summary else ()
        tables = [table for own in graphs for table in own.tables if table.kind in ("entities", "details", "nodes")]
        return list(dict.fromkeys([*(column for table in tables for column in table.columns), *choices.roles]))

    def examples(self, columns: list[str]) -> list[list[str]]:
        """Return the id, the name and the cells of a few records. A cell that is no value says what it became."""
        if self.summary is None:
            return []
        (headings,) = self.summary.headings.values()
        used = dict.fromkeys(headings.further_names, "(a further name)")
        used |= dict.fromkeys(headings.types, "(the type)")
        for table in headings.tables:
            used |= dict.fromkeys(table.references, "(points to a record)")
            used |= dict.fromkeys(table.name_columns, "(the name)")
            used |= dict.fromkeys(table.key if table.has_entities else (), "(the id)")
        return [
            [entity_id, name, *("; ".join(values.get(column, [used.get(column, "")])) for column in columns)]
            for entity_id, name, values in self.summary.examples[["id", "name", "values"]].itertuples(index=False)
        ]


def graph_previews(draft: Draft, server: Server | None, patience: float) -> dict[str, Preview]:
    """Read each graph by itself, so that one that cannot be read hides nothing of the others."""
    previews = {}
    for graph, sources in draft.graphs.items():
        options = draft.of(graph).columns.model_dump_json()
        uploaded = tuple(own.stat().st_mtime_ns for own in draft.folder.glob("files/*") if _is_among(own, sources))
        preview = _reading(graph, tuple(sources), options, draft.encoding, server, (draft.id, uploaded)).get(patience)
        warnings = list(map(draft.without_paths, preview.warnings))
        previews[graph] = Preview(preview.summary, draft.without_paths(preview.error), warnings)
    return previews


def _is_among(file: Path, sources: list[Path | str]) -> bool:
    return any(isinstance(own, Path) and own.name.partition("#")[0] == file.name for own in sources)


@lru_cache(32)
def _reading(
    graph: str, sources: tuple[Path | str, ...], options: str, encoding: str, server: Server | None, version: object
) -> Later[Preview]:
    """The sources are read again only for another `version`."""
    columns = {graph: Columns.model_validate_json(options)}
    graphs = {graph: list(sources)}
    dry_run = partial(
        ingest, name="draft", graphs=graphs, columns=columns, encoding=encoding, dry_run=True, server=server
    )
    return Later(partial(_preview, dry_run), f"Reading {graph}")


def _preview(dry_run: Callable[[], Ingested]) -> Preview:
    with collected_warnings() as warnings:
        try:
            return Preview(dry_run(), "", warnings)
        except NoAnswer:
            raise
        except KgalignError as error:
            return Preview(None, str(error), warnings)
