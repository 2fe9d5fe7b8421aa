"""The command that compares two runs."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

import kgalign
from kgalign.cli import options
from kgalign.cli.printing import cell, counted

if TYPE_CHECKING:
    import pandas as pd

    from kgalign.data.diff import Diff

DEFAULT_LIMIT = 20
MAX_MEMBERS_LENGTH = 200
SIGNS = {"gained": "+", "lost": "-"}


@click.command()
@options.dataset
@click.argument("old", metavar="[RUN", required=False)
@click.argument("new", metavar="[RUN]]", required=False)
@click.option(
    "--output",
    type=options.PATH,
    help="A new .tsv, .csv or .parquet file for all links. The clusters go beside it, with -clusters in the name.",
)
@click.option(
    "--limit", type=click.IntRange(min=0), default=DEFAULT_LIMIT, show_default=True, help="How many of each to print."
)
def diff(dataset: str, old: str | None, new: str | None, output: Path | None, limit: int) -> None:
    """List the links gained and lost, and the clusters that joined or split, with the reason for each.

    By default it compares the latest run with the one before it. With one RUN, an id or a folder, it compares from that
    to the latest.
    """
    from kgalign.api.diff import clusters_path

    found = kgalign.diff(dataset, old, new, output=output)
    click.echo(f"From the run {cell(found.old)} to {cell(found.new)}:")
    print_diff(found, limit)
    if output:
        click.echo(f"Wrote the links to {output}, and the clusters to {clusters_path(output)}.")


def print_diff(diff: "Diff", limit: int = DEFAULT_LIMIT) -> None:
    """Print the counts, and up to `limit` each of the gained links, the lost links and the larger clusters."""
    if diff.links.empty:
        click.echo("No link was gained or lost.")
        return
    counts = diff.counts()
    clusters = [f"{count:,} {name.split()[1]}" for name, count in counts.items() if count and "clusters" in name]
    links = f"{counted(counts['links gained'], 'link')} gained, {counts['links lost']:,} lost"
    click.echo(f"{links}. Clusters: {', '.join(clusters)}.")
    if not limit:
        return
    for change, own in diff.links.groupby("change"):
        _print_links(own.head(limit))
        _print_rest(len(own) - limit, f"{change} link")
    # A cluster of two says nothing that its link does not.
    larger = diff.clusters[diff.clusters["size"] > 2]
    for change, _, size, members, reason in larger.head(limit).itertuples(index=False):
        listed = members if len(members) <= MAX_MEMBERS_LENGTH else f"{members[:MAX_MEMBERS_LENGTH]}…"
        click.echo(f"{change.capitalize()}, {size:,} members: {cell(listed)}\n    {cell(reason)}")
    _print_rest(len(larger) - limit, "cluster")


def _print_links(links: "pd.DataFrame") -> None:
    for link in links.itertuples():
        first = f"{link.graph}:{link.id} {link.name}".rstrip()
        second = f"{link.other_graph}:{link.other_id} {link.other_name}".rstrip()
        confidences = " -> ".join(_confidence(value) for value in (link.confidence_before, link.confidence_after))
        click.echo(f"{SIGNS[link.change]} {cell(first)} = {cell(second)}  ({confidences})\n    {cell(link.reason)}")


def _confidence(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:.2f}"


def _print_rest(count: int, noun: str) -> None:
    if count > 0:
        click.echo(f"... and {counted(count, f'more {noun}')}; `kgalign diff DATASET --output FILE` writes all.")
