"""What kgalign understands of each graph of a draft."""

from functools import lru_cache, partial
from typing import NamedTuple

from kgalign.api.ingest import ingest
from kgalign.api.live.later import Later
from kgalign.data.errors import KgalignError
from kgalign.data.progress import collected_warnings
from kgalign.data.results import Ingested
from kgalign.graphdb.server import NoAnswer, Server
from kgalign.io.tables.frames import ROW_NUMBER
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
        columns = [column for table in tables for column in table.columns if column != ROW_NUMBER]
        return list(dict.fromkeys([*columns, *choices.roles]))

    def examples(self, columns: list[str]) -> list[list[str]]:
        """Return the id, the name and the cells of a few records. A cell that is no value says what it became."""
        if self.summary is None:
            return []
        (headings,) = self.summary.headings.values()
        used = dict.fromkeys(headings.further_names, "(a further name)")
        used |= dict.fromkeys(headings.types, "(the type)")
        # With several tables, a record has the columns of only one.
        for table in headings.tables if len(headings.tables) == 1 else ():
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
    for graph in draft.graphs:
        sources = [source for source in draft.sources if source.graph == graph and not source.linked_graph]
        alone = Draft(folder=draft.folder, sources=sources, choices={graph: draft.of(graph)})
        uploaded = tuple(draft.path(source).stat().st_mtime_ns for source in sources if not source.is_label)
        preview = _reading(alone.model_dump_json(), server, uploaded).get(patience)
        warnings = list(map(draft.without_paths, preview.warnings))
        previews[graph] = Preview(preview.summary, draft.without_paths(preview.error), warnings)
    return previews


@lru_cache(32)
def _reading(draft_json: str, server: Server | None, uploaded: tuple[int, ...]) -> Later[Preview]:
    """Return the reading of a draft of one graph. The times at which its files were `uploaded` are for the cache."""
    draft = Draft.model_validate_json(draft_json)
    return Later(partial(_preview, draft, server), f"Reading {draft.sources[0].graph}")


def _preview(draft: Draft, server: Server | None) -> Preview:
    with collected_warnings() as warnings:
        try:
            draft.recode()
            columns = {graph: choices.columns for graph, choices in draft.choices.items()}
            summary = ingest(name="draft", graphs=draft.graphs, columns=columns, dry_run=True, server=server)
            return Preview(summary, "", warnings)
        except NoAnswer:
            raise
        except KgalignError as error:
            return Preview(None, str(error), warnings)
