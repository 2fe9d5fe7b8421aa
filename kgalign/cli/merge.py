"""The command that merges a dataset's graphs into one."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.options import PATH, assignments
from kgalign.cli.printing import cell, counted, table

if TYPE_CHECKING:
    from kgalign.data.merged import Published
    from kgalign.results.merge import Merged

FORMATS = ["tsv", "parquet", "neo4j-admin"]
MAX_PROPERTIES = 20
MAX_LABELS = 8


@click.command()
@options.dataset
@click.option("--output", type=PATH, help="A new folder to write the merged graph to.")
@click.option("--format", "kind", type=click.Choice(FORMATS), help="The format of its files.  [default: tsv]")
@click.option("--to-neo4j", is_flag=True, help="Write it to Neo4j, in the place of the last merge.")
@click.option("--to-uri", metavar="URI", help="Another server. Its login is NEO4J_TO_USERNAME and NEO4J_TO_PASSWORD.")
@click.option("--to-database", metavar="NAME", help="Another database.")
@click.option(
    "--prefix",
    metavar="TEXT",
    help="What stands before labels and edge types in Neo4j; --prefix= gives the real ones.  "
    "[default: as in the last merge, or else Merged_ where there are nodes of yours]",
)
@click.option(
    "--choose",
    metavar="PROPERTY=RULE",
    multiple=True,
    callback=assignments,
    help="How a property, or *, gets its value: graph:NAME, commonest, newest[:PROPERTY] or all.  "
    "[default: from the first graph that has one]",
)
@click.option(
    "--rename", metavar="OLD=NEW", multiple=True, callback=assignments, help="Rename a label or an edge type."
)
@click.option("--remove", is_flag=True, help="Delete the merged graph from Neo4j.")
@options.facts
@options.min_confidence
@options.run
def merge(
    dataset: str,
    kind: str | None,
    to_neo4j: bool,
    to_uri: str | None,
    to_database: str | None,
    remove: bool,
    **given: Any,
) -> None:
    """Write the graphs as one, with a node for each cluster: to files, or to Neo4j."""
    output: Path | None = given["output"]
    if remove:
        if kind or any(value not in (None, {}) for value in given.values()):
            raise click.UsageError("--remove takes no options but --to-uri and --to-database")
        kgalign.remove_merged(dataset, database=to_database, server=_other_server(to_uri) if to_uri else None)
        click.echo(f"Removed the merged graph {dataset}.")
        return
    if kind and not output:
        raise click.UsageError("--format is for --output")
    target = _other_server(to_uri) if to_uri else to_neo4j or bool(to_database)
    merged = kgalign.merge(dataset, format=kind or "tsv", to_neo4j=target, to_database=to_database, **given)
    _print_properties(merged)
    _print_counts(merged, output)
    if merged.published:
        _print_published(merged.published)


def _other_server(uri: str) -> "kgalign.Server":
    """Return the server of --to-uri. It is never sent the login of the dataset's own server."""
    if "@" in uri:
        raise click.BadParameter("give the login as NEO4J_TO_USERNAME and NEO4J_TO_PASSWORD", param_hint="--to-uri")
    username = os.environ.get("NEO4J_TO_USERNAME") or "neo4j"
    password = os.environ.get("NEO4J_TO_PASSWORD")
    if password is None:
        if not sys.stdin.isatty():
            raise click.UsageError("set NEO4J_TO_PASSWORD for --to-uri, or leave it empty if that server has no login")
        password = click.prompt(f"Password of {username} at {uri}", "", hide_input=True, show_default=False, err=True)
    return kgalign.Server(uri, username, password or None)


def _print_properties(merged: "Merged") -> None:
    """Print the properties that several graphs give, where a value had to be chosen."""
    properties = merged.properties
    shared = properties[properties.duplicated(["of", "property"], keep=False)]
    origins = shared.assign(origin=shared["graph"] + ":" + shared["attribute"])
    rows = origins.groupby(["of", "property", "type", "rule"], sort=False)["origin"].agg(", ".join).reset_index()
    if len(rows):
        table(["of", "property", "type", "rule", "from"], rows.head(MAX_PROPERTIES).itertuples(index=False))
    if len(rows) > MAX_PROPERTIES:
        click.echo(f"Several graphs give {len(rows) - MAX_PROPERTIES:,} more properties.")


def _print_counts(merged: "Merged", output: Path | None) -> None:
    sources = (merged.crosswalk["kind"] == "entity").sum()
    predicted = (merged.facts["status"] == "predicted").sum()
    stated = len(merged.facts) - predicted
    place = f", in {output}" if output else ""
    click.echo(f"Merged {sources:,} entities into {len(merged.entities):,}{place}.")
    click.echo(f"Facts: {stated:,} stated, {predicted:,} predicted. Conflicts: {len(merged.conflicts):,}.")


def _print_published(published: "Published") -> None:
    listed = [f"{cell(label)} {count:,}" for label, count in published.labels.items()]
    more = ", …" if len(listed) > MAX_LABELS else ""
    changed = f"{counted(published.changed_nodes, 'node')} and {counted(published.changed_edges, 'edge')}"
    click.echo(f"Changed {changed} at {published.server}. Labels: {', '.join(listed[:MAX_LABELS])}{more}")
    if published.prefix:
        click.echo(f"Labels and edge types begin with {cell(published.prefix)}; --prefix= gives the real ones.")
