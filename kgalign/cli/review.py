"""kgalign review."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import options, printing
from kgalign.cli.options import PATH

if TYPE_CHECKING:
    from kgalign.api.review import Decision, Review

TWO: dict[str, Any] = {"nargs": 2, "metavar": "ENTITY OTHER"}
KEYS: dict[str, "Decision"] = {"a": "accept", "r": "reject"}
NEXT = "`kgalign train` learns from them."


@click.command()
@options.dataset
@click.option("--output", type=PATH, help="Write the cases to a new .xlsx, .csv or .tsv file.")
@click.option("--apply", type=PATH, help="Store the decisions in such a file.")
@click.option("--accept", **TWO, help="Accept one link. Name its entities as for explain.")
@click.option("--reject", **TWO, help="Reject one, even a known link.")
@click.option("--forget", **TWO, help="Take back the decision about one.")
@click.option("--list", "listed", is_flag=True, help="Show all decisions, and why any is suspended.")
@click.option("--limit", type=click.IntRange(min=1), default=300, show_default=True, help="Of cases.")
@click.option("--by", metavar="NAME", help="Who decides.  [default: your login name]")
@options.run
@options.encoding
def review(dataset: str, limit: int, by: str | None, run: str | None, encoding: str, **modes: Any) -> None:
    """Accept or reject links, those that look most informative first.

    Decisions are stored in Neo4j at once. The next training takes accepted links as known, and no rejected link is
    proposed again.
    """
    if len(chosen := [mode for mode, value in modes.items() if value]) > 1:
        raise click.UsageError("give one of --output, --apply, --accept, --reject, --forget and --list")
    mode = next(iter(chosen), None)
    with kgalign.review(dataset, by=by) as session:
        if mode not in ("listed", "output"):
            click.echo(f"Writing to Neo4j at {session.server}", err=True)
        match mode:
            case "listed":
                printing.frame(session.decisions())
            case "output":
                count = session.save(path := modes[mode], limit, run)
                click.echo(
                    f"Wrote {count:,} cases to {path}. Put accept or reject in its first column, then --apply it."
                )
            case "apply":
                _apply(session, modes[mode], encoding)
            case "accept" | "reject":
                entity, other = modes[mode]
                click.echo(f"{mode.capitalize()}ed {printing.cell(session.decide(entity, other, mode))}.")
            case "forget":
                session.forget(*modes[mode])
                click.echo("Took the decision back.")
            case _:
                _converse(session, session.cases(limit, run).to_dict("records"))


def _apply(session: "Review", file: Path, encoding: str) -> None:
    counts = session.apply(file, encoding)
    found = f"{file} accepts {counts['accept']:,} links and rejects {counts['reject']:,}."
    click.echo(f"{found} Stored {counts['new']:,} new decisions{f'; {NEXT}' if counts['new'] else '.'}")


def _converse(session: "Review", cases: list[dict[str, Any]]) -> None:
    if not cases:
        click.echo("No link is left to review.")
        return
    keys: list[str] = []  # one for each case so far
    shown = None
    while True:
        if shown != len(keys) < len(cases):
            _show(cases[len(keys)], f"{len(keys) + 1} of {len(cases):,}")
        shown = len(keys)
        key = _key("[a]ccept, [r]eject, [s]kip, [u]ndo, [q]uit: " if len(keys) < len(cases) else "[u]ndo, [q]uit: ")
        try:
            if key == "q":
                break
            if key == "u" and keys:
                if keys[-1] in KEYS:
                    session.forget(*_ends(cases[len(keys) - 1]))
                keys.pop()
            elif key in (*KEYS, "s") and len(keys) < len(cases):
                if key in KEYS:
                    session.decide(*_ends(cases[len(keys)]), decision=KEYS[key])
                keys.append(key)
        except kgalign.KgalignError as error:
            click.secho(printing.cell(error), fg="red")
    counts = f"Accepted {keys.count('a'):,} links and rejected {keys.count('r'):,}"
    click.echo(f"\n{counts}; {NEXT}" if set(keys) & set(KEYS) else f"\n{counts}.")


def _ends(case: dict[str, Any]) -> tuple[str, str]:
    return f"{case['graph']}:{case['id']}", f"{case['other_graph']}:{case['other_id']}"


def _show(case: dict[str, Any], place: str) -> None:
    measure = "confidence" if "confidence" in case else "score"
    click.secho(f"\nCase {place}: {measure} {case[measure]:.2f} ({case['evidence']})", bold=True)
    sides = [case["name"], *case["about"]], [case["other_name"], *case["other_about"]]
    rows = ([side[n] if n < len(side) else "" for side in sides] for n in range(max(map(len, sides))))
    printing.table(_ends(case), (row for row in rows if any(row)))


def _key(prompt: str) -> str:
    """One key press, or from a pipe the first letter of a line. The end of input quits."""
    click.echo(prompt, nl=False)
    try:
        key = (click.getchar() if sys.stdin.isatty() else input().strip()[:1]).lower()
    except (EOFError, KeyboardInterrupt):
        key = "q"
    click.echo(printing.cell(key))
    return key
