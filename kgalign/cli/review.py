"""The command `review`, and its dialogue in the terminal."""

import sys
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH

if TYPE_CHECKING:
    from kgalign.api.review import Decision, Review


def _only_once(context: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    """Refuse an option that is repeated, of which click would keep only the last."""
    if len(values) > 1:
        raise click.UsageError(
            f"give {option.opts[0]} only once, and run the command again for the next; nothing was changed"
        )
    return values[0] if values else None


ONCE: dict[str, Any] = {"multiple": True, "callback": _only_once}
TWO_ENTITIES: dict[str, Any] = {"nargs": 2, "metavar": "ENTITY OTHER", **ONCE}
DECISION_KEYS: dict[str, "Decision"] = {"a": "accept", "r": "reject"}
SPLIT_KEYS = {"1": 0, "2": 1}  # Each splits off the entity at this position.
SKIP_KEY = "s"
UNDO_KEY = "u"
QUIT_KEY = "q"
CASE_PROMPT = "[a]ccept, [r]eject, split off the [1]st or [2]nd, [s]kip, [u]ndo, [q]uit: "
NEXT_STEP = "`kgalign train` learns from them."
REST_OF_CLUSTER = (
    "The others stay one cluster, even where it alone joined them. To part them, --split another or --reject a pair."
)


@click.command()
@options.dataset
@click.option("--output", **ONCE, type=PATH, help="Write the cases to a new .xlsx, .csv or .tsv file.")
@click.option("--apply", **ONCE, type=PATH, help="Store the decisions in such a file.")
@click.option("--accept", **TWO_ENTITIES, help="Accept one link. Name its entities as for explain.")
@click.option("--reject", **TWO_ENTITIES, help="Reject one, even a known link.")
@click.option("--forget", **TWO_ENTITIES, help="Take back the decision about one.")
@click.option("--split", **ONCE, metavar="ENTITY", help="Take one entity out of its cluster.")
@click.option("--rejoin", **ONCE, metavar="ENTITY", help="Take that back.")
@click.option("--list", "listed", is_flag=True, help="Show all decisions, and why any is suspended.")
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
    listed: bool,
    limit: int,
    by: str | None,
    run: str | None,
    encoding: str,
) -> None:
    """Accept or reject links, those that look most informative first.

    Decisions are stored in Neo4j at once. The next training takes accepted links as known, and no rejected link is
    proposed again.
    """
    if sum(map(bool, (output, apply, accept, reject, forget, split, rejoin, listed))) > 1:
        raise click.UsageError(
            "give one of --output, --apply, --accept, --reject, --forget, --split, --rejoin and --list"
        )
    with kgalign.review(dataset, by=by) as session:
        if not (listed or output):
            click.echo(f"Writing to Neo4j at {session.server}", err=True)
        if listed:
            printing.frame(session.decisions())
        elif output:
            count = session.save(output, limit, run)
            click.echo(f"Wrote {count:,} cases to {output}. Put accept or reject in its first column, then --apply it.")
        elif apply:
            _apply(session, apply, encoding, run)
        elif accept:
            link = session.decide(*accept, "accept")
            click.echo(f"Accepted {printing.cell(link)}.")
        elif reject:
            link = session.decide(*reject, "reject")
            click.echo(f"Rejected {printing.cell(link)}.")
        elif forget:
            session.forget(*forget)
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
            _ask_about(session, session.cases(limit, run).to_dict("records"), run)


def _apply(session: "Review", file: Path, encoding: str, run: str | None) -> None:
    counts = session.apply(file, encoding, run)
    ending = f"; {NEXT_STEP}" if counts["new"] else "."
    click.echo(
        f"{file} accepts {counts['accept']:,} links and rejects {counts['reject']:,}{_splits(counts['split'])}. "
        f"Stored {counts['new']:,} new decisions{ending}"
    )


def _splits(count: int) -> str:
    return f", with {count:,} split off" if count else ""


def _ask_about(session: "Review", cases: list[dict[str, Any]], run: str | None) -> None:
    """Show the cases one by one, and store each answer at once."""
    if not cases:
        click.echo("No link is left to review.")
        return
    answers: list[str] = []  # This has the key that was pressed for each case so far.
    last_shown = None
    while True:
        position = len(answers)
        has_case = position < len(cases)
        if has_case and position != last_shown:
            _print_case(cases[position], f"{position + 1} of {len(cases):,}")
        last_shown = position
        key = _read_key(CASE_PROMPT if has_case else "[u]ndo, [q]uit: ")
        if key == QUIT_KEY:
            break
        try:
            if key == UNDO_KEY and answers:
                if answers[-1] in DECISION_KEYS:
                    session.forget(*_ends(cases[position - 1]))
                elif answers[-1] in SPLIT_KEYS:
                    session.rejoin(_ends(cases[position - 1])[SPLIT_KEYS[answers[-1]]])
                answers.pop()
            elif key == SKIP_KEY and has_case:
                answers.append(key)
            elif key in DECISION_KEYS and has_case:
                session.decide(*_ends(cases[position]), DECISION_KEYS[key])
                answers.append(key)
            elif key in SPLIT_KEYS and has_case:
                session.split(_ends(cases[position])[SPLIT_KEYS[key]], run)
                answers.append(key)
        except kgalign.KgalignError as error:
            click.secho(printing.cell(error), fg="red")
    decisions = [DECISION_KEYS[key] for key in answers if key in DECISION_KEYS]
    splits = _splits(sum(key in SPLIT_KEYS for key in answers))
    ending = f"{splits}; {NEXT_STEP}" if decisions or splits else "."
    click.echo(f"\nAccepted {decisions.count('accept'):,} links and rejected {decisions.count('reject'):,}{ending}")


def _ends(case: dict[str, Any]) -> tuple[str, str]:
    return f"{case['graph']}:{case['id']}", f"{case['other_graph']}:{case['other_id']}"


def _print_case(case: dict[str, Any], place: str) -> None:
    measure = "confidence" if "confidence" in case else "score"
    click.secho(f"\nCase {place}: {measure} {case[measure]:.2f} ({case['evidence']})", bold=True)
    left = [case["name"], *case["about"]]
    right = [case["other_name"], *case["other_about"]]
    printing.table(_ends(case), [row for row in zip_longest(left, right, fillvalue="") if any(row)])


def _read_key(prompt: str) -> str:
    """Return one key press, or from a pipe the first letter of a line. The end of input quits."""
    click.echo(prompt, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else input().strip()[:1]
    except (EOFError, KeyboardInterrupt):
        key = QUIT_KEY
    key = key.lower()
    click.echo(printing.cell(key))
    return key
