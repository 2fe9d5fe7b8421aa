"""Printing what a training has learned about links."""

from typing import Any

import click

from kgalign.cli.printing import cell, counted, table

MAX_FIELDS = 20
WEIGHT_HEADINGS = ("read as", "equal in links", "if equal", "if different")


def print_learned(learned: dict[str, Any]) -> None:
    """Print a run's figure `learned`."""
    for graph, column in learned["name_columns"].items():
        click.echo(f"The column {cell(graph)}:{cell(column)} was compared with the other names.")
    for duplicates in learned["duplicates"]:
        _print_duplicates(duplicates)
    if learned["synonyms"]:
        click.echo(f"Found {counted(learned['synonyms'], 'link')} between relations of one graph that mean the same.")
    _print_fields(learned["fields"])
    if counters := learned["counters"]:
        listed = ", ".join(cell(f"{own['graph']}:{own['field']}") for own in counters)
        click.echo(f"Left out, as they only number the rows: {listed}. If one is a key, say so with --key.")
    if evidence := learned["evidence"]:
        listed = ", ".join(f"{label} {weight:+.1f}" for label, weight in evidence.items())
        click.echo(f"Log-odds for the average link: {listed}")
    if learned["decisions"]:
        click.echo(f"Learned from {counted(learned['decisions'], 'decision')}.")
    if learned["lookalikes"]:
        click.echo(f"Set aside {counted(learned['lookalikes'], 'look-alike')}:")
        for reason, count in learned["lookalike_reasons"].items():
            click.echo(f"  {count:,} because {cell(reason)}")
        if others := learned["lookalikes"] - sum(learned["lookalike_reasons"].values()):
            click.echo(f"  {others:,} for other reasons")
        click.echo("If such a column may differ between two records of one thing, leave it out with --ignore.")
    if learned["links"]:
        wrong, missed = (f"{learned[name]:,.0f}" for name in ("expected_wrong", "expected_missed"))
        click.echo(f"Found {counted(learned['links'], 'new link')}. Expect about {wrong} wrong, and {missed} missed.")
    else:
        click.echo("Found no new links.")


def _print_duplicates(found: dict[str, Any]) -> None:
    graph = cell(found["graph"])
    if found["links"]:
        click.echo(
            f"{graph} holds duplicates: {found['clustered']:,} of its {found['entities']:,} entities are in "
            f"{counted(found['clusters'], 'cluster')} of up to {found['largest']:,}."
        )
        if found["fields"]:
            rows = [[own["field"], *_weights(own)] for own in found["fields"][:MAX_FIELDS]]
            table(["field", *WEIGHT_HEADINGS], rows)
    if found["held_back"]:
        click.echo(
            f"Not linked: {counted(found['held_back'], 'possible duplicate')} in {graph} that no key, contact or date "
            f"confirms. Review them, or take them with --duplicates {graph}."
        )


def _weights(field: dict[str, Any]) -> list[str]:
    return [
        field["kind"],
        f"{field['equal_in_links']:.0%}",
        f"{field['if_equal']:+.1f}",
        f"{field['if_different']:+.1f}",
    ]


def _print_fields(fields: list[dict[str, Any]]) -> None:
    if not fields:
        return
    click.echo("These fields correspond. Their weights are log-odds:")
    rows = [
        [f"{own['graph']}:{own['field']}", f"{own['other_graph']}:{own['other_field']}", *_weights(own)]
        for own in fields[:MAX_FIELDS]
    ]
    table(["field", "other field", *WEIGHT_HEADINGS], rows)
    if len(fields) > MAX_FIELDS:
        click.echo(f"There are {len(fields) - MAX_FIELDS:,} more, under `learned` in the run's run.json.")
