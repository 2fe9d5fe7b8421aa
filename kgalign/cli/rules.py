"""The command `rules`, and the options by which it, `ingest` and `train` take rules about columns."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import options, printing

if TYPE_CHECKING:
    from kgalign.data.rules.stated import Rules

HELP = {
    "key": "An equal value links two entities, and different ones never do.",
    "never_differ": "Entities with different values here are never linked.",
    "correspond": "Compare these with each other, and with no others.",
    "ignore": "Hide this column from the matcher.",
}


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each kind of rule. It gets them all as its argument `stated`."""

    @wraps(command)
    def with_rules(**arguments: Any) -> None:
        stated = kgalign.Rules.checked(**{kind: arguments.pop(kind) for kind in HELP})
        command(stated=stated, **arguments)

    decorated: Callable[..., None] = with_rules
    for kind, text in reversed(HELP.items()):
        metavar = "[GRAPH=]COLUMN" if kind == "ignore" else "[GRAPH=]COLUMN,…"
        decorated = click.option(f"--{kind.replace('_', '-')}", metavar=metavar, multiple=True, help=text)(decorated)
    return decorated


@click.command()
@options.dataset
@rule_options
@click.option("--forget", metavar="[GRAPH=]COLUMN", multiple=True, help="Take back the rules about this column.")
@click.option("--forget-all", is_flag=True, help="Take back every rule.")
def rules(dataset: str, stated: "Rules", forget: tuple[str, ...], forget_all: bool) -> None:
    """Show, state or take back rules about columns.

    The dataset remembers them, and each later training heeds them. Name a rule's columns as in
    --key ours=vat,theirs=tax_id, or as in --key email for each graph that has one of that heading.
    """
    table = kgalign.rules(dataset, stated, forget=forget, forget_all=forget_all)
    if table.empty:
        click.echo(f"{dataset} has no rules.")
    else:
        printing.frame(table.loc[:, (table != "").any()])
