"""The command that changes a dataset's entities and facts."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.columns import column_options, sources
from kgalign.cli.diff import print_diff
from kgalign.cli.ingest import SHARE
from kgalign.cli.options import pair_files
from kgalign.cli.printing import cell, counted

if TYPE_CHECKING:
    from kgalign.api.updated import Updated
    from kgalign.data.settings import Columns

MAX_LISTED = 5  # The summary shows this many changes of each kind, and this many suspended decisions.


@click.command()
@options.dataset
@click.option(
    "--graph", metavar="NAME=SOURCE", multiple=True, callback=sources, help="Entities or facts to add or change."
)
@click.option("--delete", metavar="NAME=FILE", multiple=True, callback=sources, help="Entities or facts to delete.")
@click.option("--complete", metavar="NAME", multiple=True, help="This graph is given whole; delete what it lacks.")
@click.option("--links", metavar="A,B=FILE", multiple=True, callback=pair_files, help="New known links.")
@click.option("--links-min-confidence", type=SHARE, help="Take their uncertain rows too, from this confidence on.")
@column_options
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@options.encoding
def update(
    dataset: str,
    graph: dict[str, list[str]],
    delete: dict[str, list[str]],
    complete: tuple[str, ...],
    links: dict[tuple[str, str], Path],
    links_min_confidence: float | None,
    columns: dict[str, "Columns"],
    dry_run: bool,
    encoding: str,
) -> None:
    """Add, change and delete entities by id, and link them with no training.

    A SOURCE is anything that `ingest` reads. The predicted edges of the last writeback follow, and so does a merged
    graph on the same server. The same update twice changes nothing.
    """
    updated = kgalign.update(
        dataset,
        graph,
        delete={graph: list(map(Path, files)) for graph, files in delete.items()},
        complete=complete,
        links=links,
        links_min_confidence=links_min_confidence,
        columns=columns,
        encoding=encoding,
        dry_run=dry_run,
    )
    if updated.not_found:
        click.echo(f"Not there, and so not deleted: {updated.not_found:,}.")
    if updated.changed:
        _print_changes(updated)
        _print_suspended(updated)
    _print_what_followed(updated)
    if not updated.changed:
        click.echo(f"{dataset} already holds this data" + ("." if updated.merged else "; nothing changed."))
    elif dry_run:
        click.echo("This was a dry run; nothing was written.")
    else:
        click.echo(f"Updated {dataset}" + (f", and saved the run {updated.run}." if updated.run else "."))
    for sentence in updated.drift:
        click.echo(cell(sentence))
    if updated.drift:
        click.echo("The data has drifted from what the model learned on. Train again with `kgalign train`.")


def _print_changes(updated: "Updated") -> None:
    counts = "{:,} added, {:,} changed, {:,} deleted."
    click.echo("Entities: " + counts.format(updated.added_entities, updated.changed_entities, updated.deleted_entities))
    facts = (updated.added_facts, updated.changed_facts, updated.deleted_facts)
    if any(facts):
        click.echo("Facts: " + counts.format(*facts))
    if updated.known_links:
        click.echo(f"Known links: {updated.known_links:,} added.")
    if updated.diff is None:
        click.echo("There is no run on this data, so nothing was linked; make one with `kgalign train`.")
    else:
        print_diff(updated.diff, MAX_LISTED)


def _print_suspended(updated: "Updated") -> None:
    if len(updated.suspended):
        click.echo(f"Suspended decisions: {len(updated.suspended):,}. `kgalign review DATASET --list` shows all.")
    for row in updated.suspended.tail(MAX_LISTED).itertuples():
        click.echo(cell(f"  {row.decision} {row.graph}:{row.id} = {row.other_graph}:{row.other_id}: {row.suspended}"))


def _print_what_followed(updated: "Updated") -> None:
    if written := updated.written:
        edges = [counted(written.entity_links, "predicted link")]
        if written.facts:
            edges.append(counted(written.facts, "predicted fact"))
        if written.own_nodes:
            edges.append(f"{counted(written.own_nodes, 'edge')} at your own nodes")
        click.echo(f"Written anew in Neo4j: {', '.join(edges)}.")
    if merged := updated.merged:
        changed = f"{counted(merged.changed_nodes, 'node')} and {counted(merged.changed_edges, 'edge')}"
        click.echo(f"Changed {changed} of the merged graph.")
