"""The command `review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH
from kgalign.cli.review_dialogue import NEXT_STEP, ask_about, with_splits

if TYPE_CHECKING:
    from kgalign.api.review import Review


def _only_once(context: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    """Refuse an option that is repeated, of which click would keep only the last."""
    if len(values) > 1:
        raise click.UsageError(
            f"give {option.opts[0]} only once, and run the command again for the next; nothing was changed"
        )
    return values[0] if values else None


ONCE: dict[str, Any] = {"multiple": True, "callback": _only_once}
TWO_ENTITIES: dict[str, Any] = {"nargs": 2, "metavar": "ENTITY OTHER", **ONCE}
FACT: dict[str, Any] = {"nargs": 3, "metavar": "SUBJECT RELATION OBJECT", **ONCE}
REST_OF_CLUSTER = (
    "The others stay one cluster, even where it alone joined them. To part them, --split another or --reject a pair."
)


@click.command()
@options.dataset
@click.option("--output", **ONCE, type=PATH, help="Write the cases to a new .xlsx, .csv or .tsv file.")
@click.option("--apply", **ONCE, type=PATH, help="Store the decisions in such a file.")
@click.option("--accept", **TWO_ENTITIES, help="Accept one link. Name its entities or relations as for explain.")
@click.option("--reject", **TWO_ENTITIES, help="Reject one, even a known link.")
@click.option("--forget", **TWO_ENTITIES, help="Take back the decision about one.")
@click.option("--split", **ONCE, metavar="ENTITY", help="Take one entity out of its cluster.")
@click.option("--rejoin", **ONCE, metavar="ENTITY", help="Take that back.")
@click.option("--accept-fact", **FACT, help="Have a fact count as stated.")
@click.option("--reject-fact", **FACT, help="Have a fact never proposed.")
@click.option("--forget-fact", **FACT, help="Take back the decision about a fact.")
@click.option("--comment", default="", help="Keep this text with an acceptance or a rejection.")
@click.option("--list", "listed", is_flag=True, help="Show all decisions on entities, and why any is suspended.")
@click.option("--verdicts", is_flag=True, help="Show those on facts and relations, and the unsure cases.")
@click.option("--limit", type=click.IntRange(min=1), default=300, show_default=True, help="The number of cases.")
@click.option("--by", metavar="NAME", help="Who decides.  [default: your login name]")
@options.run
@options.encoding
def review(
    dataset: str,
    output: Path | None,
    apply: Path | None,
    accept: tuple[str, str] | None,
    reject: tuple[str, str] | None,
    forget: tuple[str, str] | None,
    split: str | None,
    rejoin: str | None,
    accept_fact: tuple[str, str, str] | None,
    reject_fact: tuple[str, str, str] | None,
    forget_fact: tuple[str, str, str] | None,
    comment: str,
    listed: bool,
    verdicts: bool,
    limit: int,
    by: str | None,
    run: str | None,
    encoding: str,
) -> None:
    """Accept or reject links, those that look most informative first.

    Decisions are stored in Neo4j at once. The next training takes accepted links as known, and no rejected link is
    proposed again.
    """
    decisions = (accept, reject, accept_fact, reject_fact)
    if sum(map(bool, (*decisions, output, apply, forget, forget_fact, split, rejoin, listed, verdicts))) > 1:
        raise click.UsageError(
            "give one of --output, --apply, --accept, --reject, --forget, --split, --rejoin, --list, --verdicts "
            "and the options for facts"
        )
    if comment and not any(decisions):
        raise click.UsageError("--comment is for an option that accepts or rejects something")
    with kgalign.review(dataset, by=by) as session:
        if not (listed or verdicts or output):
            click.echo(f"Writing to Neo4j at {session.server}", err=True)
        if listed:
            printing.frame(session.decisions())
        elif verdicts:
            printing.frame(session.verdicts())
        elif output:
            count = session.save(output, limit, run)
            click.echo(f"Wrote {count:,} cases to {output}. Fill in its first column, then --apply it.")
        elif apply:
            _apply(session, apply, encoding, run)
        elif accept:
            link = session.decide(*accept, "accept", comment)
            click.echo(f"Accepted {printing.cell(link)}.")
        elif reject:
            link = session.decide(*reject, "reject", comment)
            click.echo(f"Rejected {printing.cell(link)}.")
        elif forget:
            session.forget(*forget)
            click.echo("Took the decision back.")
        elif accept_fact:
            session.decide_fact(*accept_fact, "accept", comment)
            click.echo("Accepted the fact.")
        elif reject_fact:
            session.decide_fact(*reject_fact, "reject", comment)
            click.echo("Rejected the fact.")
        elif forget_fact:
            session.forget_fact(*forget_fact)
            click.echo("Took the decision back.")
        elif split:
            count = session.split(split, run)
            click.echo(f"Split {printing.cell(split)} off from {printing.counted(count, 'other')}.")
            if count > 1:
                click.echo(REST_OF_CLUSTER)
        elif rejoin:
            session.rejoin(rejoin)
            click.echo("Took the split back.")
        else:
            ask_about(session, session.cases(limit, run).to_dict("records"), run)


def _apply(session: "Review", file: Path, encoding: str, run: str | None) -> None:
    counts = session.apply(file, encoding, run)
    ending = f"; {NEXT_STEP}" if counts["new"] else "."
    unsure = f"It is unsure of {counts['unsure']:,}. " if counts["unsure"] else ""
    click.echo(
        f"{file} accepts {counts['accept']:,} links and rejects {counts['reject']:,}{with_splits(counts['split'])}. "
        f"{unsure}Stored {counts['new']:,} new decisions{ending}"
    )
